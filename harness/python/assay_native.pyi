"""The host's C++, from harness/process/server. Addresses are those of contiguous float64 data."""

from collections.abc import Callable, Mapping, Sequence
from types import CodeType, EllipsisType, FrameType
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

def loaded_libraries() -> list[bytes]:
    """The names that the shared libraries of this process were loaded under."""

_Stores = tuple[Sequence[tuple[Mapping[str, Any], str]], Sequence[tuple[str, str | EllipsisType | None]]]

class CacheCalls:
    """Follows the calls to functions that may keep their work for later calls."""

    def __init__(
        self,
        work: list[Any],
        tables: tuple[type, ...],
        listen: Callable[[CodeType, bool], None],
        on_kept: Callable[[CodeType, int, object], None],
    ) -> None:
        """`on_kept` is called at the end of each call that has kept something, if `work` has grown during it.

        It gets the code, the length that `work` had, and the result. Instances of `tables` are compared by their
        sizes, and other values by identity. `listen` is to turn the two callbacks on or off for some code.
        """

    def add_cache(self, code: CodeType) -> None:
        """All work under a call of it is kept, so its calls need not be heard."""

    def is_behind_cache(self) -> bool:
        """Whether a call of such code is under way. Ask before each addition to `work`.

        A followed function that has long done no new work is no longer heard. If a call of it is under way, it is
        heard again from here on, and that call counts as having kept something.
        """

    def follow(self, code: CodeType, stores: _Stores | None, running: FrameType | None) -> None:
        """A call keeps something if it changes one of the `stores`, and always if there are none.

        `running` is a call of it that has just started, and is to be followed as well.
        """

    def spy_on(self, code: CodeType, spy: Callable[[FrameType], None]) -> None:
        """`spy` is called at each start of that code."""

    def begin_test(self) -> None:
        """Calls are followed only from here to `end_test`."""

    def end_test(self) -> None: ...
    def forget_measured(self) -> None:
        """Stops following the calls under way that have `stores`."""

    def start_callback(self) -> Callable[..., None]:
        """For PY_START of `sys.monitoring`."""

    def return_callback(self) -> Callable[..., None]:
        """For PY_RETURN. A call that raises is noticed later, and counts as having kept something."""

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
