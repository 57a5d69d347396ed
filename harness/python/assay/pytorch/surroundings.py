"""What surrounds a call in a user's program: modes, settings, process groups and the compiler in use."""

import contextlib
import io
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from assay.model.result import Finding
from assay.pytorch import eager, targets
from assay.pytorch.patches import Patches, private

DEVICES = ("cpu", "cuda", "xpu")
_COLLECTIVES = {"c10d", "c10d_functional", "_c10d_functional", "_c10d_functional_autograd"}


@dataclass(frozen=True)
class Autocast:
    dtypes: tuple[tuple[str, torch.dtype], ...] = ()
    """Of each device on which it is on."""

    @staticmethod
    def now() -> "Autocast":
        return Autocast(tuple((d, torch.get_autocast_dtype(d)) for d in DEVICES if torch.is_autocast_enabled(d)))

    @contextlib.contextmanager
    def again(self) -> Iterator[None]:
        """Without its cache of cast weights, which belongs to the program."""
        dtypes = dict(self.dtypes)
        with contextlib.ExitStack() as stack:
            for device in dtypes.keys() | dict(Autocast.now().dtypes).keys():
                stack.enter_context(torch.autocast(device, dtypes.get(device), device in dtypes, cache_enabled=False))
            yield


def why_uncheckable() -> str:
    """What keeps eager from running beside a call that is made now, if anything does."""
    if torch._C._functorch.peek_interpreter_stack() is not None:
        return "it is called under a transform of torch.func"
    if torch._C._len_torch_dispatch_stack():
        return "it is called under a dispatch mode, which would see eager too"
    if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return "a CUDA graph is being captured"
    return ""


def device_in_use() -> str:
    return "cuda" if torch.cuda.is_initialized() else "xpu" if torch.xpu.is_initialized() else "cpu"


def has_threads_of_its_own() -> bool:
    """Whether the program has a second thread, not counting those of the compiler's pools."""
    pools = ("InductorSubproc", "ThreadPoolExecutor", "Dummy")
    return sum(not thread.name.startswith(pools) for thread in threading.enumerate()) > 1


def has_pre_hooks(subject: Any) -> bool:
    """They run before the first frame of a module that Dynamo compiles."""
    hooks = getattr(subject, "_forward_pre_hooks", None) if isinstance(subject, torch.nn.Module) else None
    return bool(hooks or torch.nn.modules.module._global_forward_pre_hooks)


def autograd_survives_fork() -> bool:
    """In a build for GPUs it starts threads, even for tensors on the CPU. Tracing fakes a GPU if there is none."""
    return not (torch.version.cuda or torch.version.hip or getattr(torch.version, "xpu", None))


def count_collectives() -> int:
    """It grows with each collective that this process takes part in."""
    if not _is_distributed():
        return 0
    count = 0
    for group in list(private("torch.distributed.distributed_c10d:_world").pg_map):
        with contextlib.suppress(RuntimeError):  # Not every backend counts.
            count += group._get_sequence_number_for_group()
    return count


def refusing_collectives(refuse: Callable[[], None]) -> contextlib.AbstractContextManager[Any]:
    """The other ranks would never join a collective of eager's."""

    def perform(operation: eager.Operation) -> Any:
        if operation.operator.namespace in _COLLECTIVES:
            refuse()
        return operation.run()

    return eager.Intercepting(perform) if _is_distributed() else contextlib.nullcontext()


def without_data_parallel(subject: Callable[..., Any]) -> Callable[..., Any]:
    """DDP's wrapper computes nothing, and a second call of it would upset its reducer."""
    return subject.module if isinstance(subject, torch.nn.parallel.DistributedDataParallel) else subject


def is_set_by_dynamo(finding: Finding) -> bool:
    """On a GPU, Dynamo makes an optimiser `capturable`, and moves its count of steps there."""
    if ".param_groups[" in finding.subject:
        return "['capturable']" in finding.subject
    return ".state[" in finding.subject and "['step']" in finding.subject and finding.mismatch is None


def confine_pytorch(patches: Patches, applies: Callable[[], bool], refuse: Callable[[], None]) -> None:
    """While `applies`, `torch.save` writes no file, and a call of DDP's wrapper is refused."""
    open_archive = private("torch.serialization:_open_zipfile_writer")
    forward: Callable[..., Any] = torch.nn.parallel.DistributedDataParallel.forward

    def guarded(*args: Any, **kwargs: Any) -> Any:
        return refuse() if applies() else forward(*args, **kwargs)

    def open_in_memory(target: Any) -> Any:
        return open_archive(io.BytesIO() if applies() and not isinstance(target, io.BytesIO) else target)

    patches.set(torch.serialization, "_open_zipfile_writer", open_in_memory)
    patches.set(torch.nn.parallel.DistributedDataParallel, "forward", guarded)


def _is_distributed() -> bool:
    return bool(torch.distributed.is_available() and torch.distributed.is_initialized())


def changed_settings() -> dict[str, Any]:
    """Those of Inductor and, behind `dynamo.`, of Dynamo that are plain values and not at their defaults."""
    changed = {}
    for prefix, module in (("", private("torch._inductor.config")), ("dynamo.", private("torch._dynamo.config"))):
        for name, entry in module._config.items():
            if getattr(entry, "alias", None) or getattr(entry, "deprecated", False) or name == "compile_threads":
                continue
            value = getattr(module, name)
            if isinstance(value, bool | int | float | str) and value != entry.default:
                changed[prefix + name] = value
    return changed


def cpp_compiler() -> str:
    choices = private("torch._inductor.config").cpp.cxx
    return str(choices if isinstance(choices, str) else next((each for each in choices if each), ""))


def uses_cpp_wrapper(config: dict[str, Any]) -> bool:
    return bool(config.get("cpp_wrapper", private("torch._inductor.config").cpp_wrapper))


def vector_isa() -> str:
    """Empty until Inductor has picked one, as picking starts the compiler."""
    module = sys.modules.get("torch._inductor.cpu_vec_isa")
    is_known = module and getattr(module.valid_vec_isa_list, "cache_info", None)
    return targets.picked_isa() if is_known and is_known().currsize else ""


def gpu_architecture(device: str) -> str:
    """Such as "sm90"."""
    properties = torch.get_device_module(device).get_device_properties(None)
    if device == "xpu":
        return f"xe{getattr(properties, 'architecture', 0):x}"
    if torch.version.hip:
        return str(properties.gcnArchName).partition(":")[0]
    return f"sm{properties.major}{properties.minor}"
