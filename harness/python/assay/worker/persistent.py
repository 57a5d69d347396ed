"""A persistent worker owns a device's context, and so runs test after test in its own process."""

from assay.backends.device_faults import find_fault
from assay.pytorch import compiler
from assay.worker import gpu
from assay.worker.shared_state import SharedState, peak_memory

# Loaded kernels and libraries are never freed. A worker that has gained this much is replaced.
_MOST_GROWTH = 3 * 2**30
_MOST_DEVICE_MEMORY = 2**30


class PersistentWorker:
    def __init__(self, device: str) -> None:
        """Make it once the device's context is open."""
        self._device = device
        self._memory_limit = peak_memory() + _MOST_GROWTH

    def why_spent(self, state: SharedState) -> str:
        """Why it can run no further test, or "". `state` is from before the last one."""
        device = self._device
        if fault := find_fault(device):
            return f"its device's context is lost ({fault})"
        if change := state.change():
            return f"the test changed {change}"
        compiler.reset()
        if peak_memory() > self._memory_limit:
            return "it has grown"
        if device != "cpu" and gpu.memory_held(device, _MOST_DEVICE_MEMORY) > _MOST_DEVICE_MEMORY:
            return "it holds too much of the device's memory"
        return ""
