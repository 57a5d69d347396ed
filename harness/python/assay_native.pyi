"""The host's C++, from harness/process/server. Addresses are those of contiguous float64 data."""

from collections.abc import Callable
from typing import Any, NoReturn

def serve(handle: Callable[[str], None]) -> NoReturn:
    """See harness/process/server/serving.hpp."""

def send(message: str) -> None:
    """Sends one line to the assay command."""

def receive() -> str:
    """Waits for one line from the assay command."""

def load_kernel(library: str, symbol: str) -> int:
    """The address of a kernel's entry. Raises ImportError if the library does not load."""

def call_kernel(entry: int, arguments: bytes) -> None:
    """Calls a kernel with eight bytes for each argument. What it throws becomes a RuntimeError."""

def watch_audit_events(names: set[str], on_event: Callable[[str, tuple[Any, ...]], None]) -> None:
    """As `sys.addaudithook`, for the events of these names only."""

def measure_excess(
    actual: int,
    expected: int,
    slack: int,
    excess: int,
    count: int,
    rtol: float,
    atol: float,
    share: float,
    floor: float,
) -> int:
    """See harness/compare/differences.hpp. `slack` may be 0."""

def draw_differences(differs: int, count: int, columns: int) -> list[str]:
    """See harness/compare/differences.hpp. `differs` is the address of booleans."""
