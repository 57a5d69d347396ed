"""Inductor's random number generator: watches its seeds, and computes its numbers in eager.

A compiled graph takes one seed for each of its draws from PyTorch's generator. Element i of a draw is then a
function of that seed and i alone, by Philox-4x32-10 (Salmon and others, "Parallel random numbers: as easy as 1, 2, 3").
"""

import contextlib
import functools
import itertools
import math
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from assay.pytorch import tensors
from assay.pytorch.eager import Operation
from assay.pytorch.patches import Patches, private


class SeedListener(NamedTuple):
    fill: Callable[[torch.Tensor, Callable[[], Any]], None]
    """Gets the tensor that is to take a graph's seeds, and what fills it."""
    doubt: Callable[[], None]
    """The seeds that were heard of may not be those that the results come from."""


_Filling = tuple[torch.Size, int, int]
"""The shape and the range of a graph's seeds."""

# The second is for a graph with activation checkpointing.
_RANGES_OF_SEEDS = (-(2**63), 2**63 - 1), (0, 2**63 - 1)
_PRIMS = "torch._inductor.inductor_prims"
_DTYPES = {"rand": torch.float32, "randn": torch.float64, "randint": torch.int64}
_WORD = 0xFFFFFFFF
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_TO_FRACTION = 4.6566127342e-10
_aten = torch.ops.aten


class _SeedWatch:
    """Every wrapper gets its seeds from `random_`. The dispatcher takes one kernel for it, which all threads share."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[int, SeedListener] = {}
        self._patches = Patches()
        self._in_graphs: weakref.WeakKeyDictionary[Any, list[_Filling]] = weakref.WeakKeyDictionary()
        self._being_captured: list[_Filling] = []

    @contextlib.contextmanager
    def __call__(self, listener: SeedListener) -> Iterator[None]:
        thread = threading.get_ident()
        with self._lock:
            if not self._listeners:
                self._install()
            outer, self._listeners[thread] = self._listeners.get(thread), listener
        try:
            yield
        finally:
            with self._lock:
                self._listeners.pop(thread)
                if outer:
                    self._listeners[thread] = outer
                elif not self._listeners:
                    self._patches.close()
                    self._being_captured = []

    def _install(self) -> None:
        # Between two graphs, Dynamo would compile these as part of the program.
        hidden = private("torch._dynamo:disable")
        library = self._patches.enter_context(private("torch.library:_scoped_library")("aten", "IMPL"))
        library.impl("random_.from", hidden(self._fill), "BackendSelect", with_keyset=True)
        if torch.cuda.is_initialized():
            for name, step in (("capture_begin", self._begin_capture), ("replay", self._replay)):
                real = getattr(torch.cuda.CUDAGraph, name)
                self._patches.set(torch.cuda.CUDAGraph, name, functools.partialmethod(hidden(step), real))

    def _listener(self, is_gpu: bool) -> SeedListener | None:
        """A GPU's backward pass runs on a thread of its own."""
        listeners = dict(self._listeners)
        return listeners.get(threading.get_ident(), next(iter(listeners.values()), None) if is_gpu else None)

    def _fill(self, keys: Any, tensor: torch.Tensor, low: int, *args: Any, **kwargs: Any) -> torch.Tensor:
        def fill() -> Any:
            rest = keys.remove(torch._C.DispatchKey.BackendSelect)
            return getattr(_aten.random_, "from").redispatch(rest, tensor, low, *args, **kwargs)

        listener = self._listener(tensor.is_cuda)
        if not listener or (low, *args) not in _RANGES_OF_SEEDS or tensor.is_meta:
            fill()
        elif tensor.is_cuda and torch.cuda.is_current_stream_capturing():
            self._being_captured.append((tensor.shape, low, args[0]))
            fill()
        else:
            listener.fill(tensor, fill)
        return tensor

    def _begin_capture(self, graph: Any, begin: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        self._in_graphs[graph] = self._being_captured = []
        if listener := self._listener(is_gpu=True):
            listener.doubt()  # A run to warm up may have taken seeds that reach no result.
        begin(graph, *args, **kwargs)

    def _replay(self, graph: Any, replay: Callable[[Any], None]) -> None:
        """A CUDA graph draws what its operations would. So its seeds are drawn here first, and the generator set back.

        If the graph draws more than those, they may not have come first.
        """
        if not (listener := self._listeners.get(threading.get_ident())):
            # Setting the generator back would race with the thread that listens.
            replay(graph)
            return
        start = torch.cuda.get_rng_state()
        for shape, low, high in self._in_graphs.get(graph, ()):
            torch.empty(shape, dtype=torch.int64, device="cuda").random_(low, high)
        end = torch.cuda.get_rng_state()
        torch.cuda.set_rng_state(start)
        replay(graph)
        if not torch.equal(end, torch.cuda.get_rng_state()):
            listener.doubt()


watch_seeds = _SeedWatch()


def is_discarding_seeds() -> bool:
    """Whether the seeds that are being drawn serve only to learn their shape."""
    frames = itertools.islice(traceback.walk_stack(sys._getframe()), 8)
    return any((frame.f_globals.get("__name__"), frame.f_code.co_name) == (_PRIMS, "meta") for frame, _ in frames)


def may_draw_unseen(device: str) -> bool:
    """Whether compiled code may have drawn in a way that `watch_seeds` and `draw` do not follow."""
    # With it, the numbers depend on the shape of the kernel that draws them.
    return device != "cpu" and hasattr(sys.modules.get("torch._inductor.runtime.triton_helpers"), "rand4x")


def is_draw(operation: Operation) -> bool:
    """Whether it takes numbers from the default generator."""
    if not operation.is_random and operation.operator.name() not in ("prims::normal", "prims::uniform"):
        return False
    return operation.arguments().get("generator") is None


def takes_a_seed(operation: Operation) -> bool:
    return operation.name in ("rand", "randn") or operation.operator is _aten.randint.low


def decomposition_of(operation: Operation) -> Callable[..., Any] | None:
    """How Inductor turns a draw into those that take a seed."""
    table: dict[Any, Callable[..., Any]] = private("torch._inductor.decomposition:fast_random_decomps")()
    # The compiler sees only the functional form, and may leave that to ATen.
    if operation.operator is _aten.normal_.default and _aten.normal_functional.default not in table:
        return None
    if operation.operator in table or operation.name != "rrelu_with_noise":
        return table.get(operation.operator)

    def rrelu(tensor: torch.Tensor, noise: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        result, drawn = table[_aten.rrelu_with_noise_functional.default](tensor, noise, *args, **kwargs)
        noise.copy_(drawn)
        return tensor.copy_(result) if operation.operator is _aten.rrelu_with_noise_.default else result

    return rrelu


@contextlib.contextmanager
def dropout_as_one_operation(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """On a CPU, eager takes dropout apart before any mode sees it, and the compiler does not."""

    def dropout(tensor: torch.Tensor, p: float, train: bool) -> Any:
        if train and p != 0 and is_wanted():
            return _aten.native_dropout(tensor, p, train)[0]
        return _aten.dropout.default._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, tensor, p, train)

    with private("torch.library:_scoped_library")("aten", "IMPL") as library:
        library.impl("dropout", dropout, "AutogradCPU")
        yield


def draw(kind: str, seed: int, shape: Sequence[int], device: torch.device, low: int = 0, high: int = 0) -> torch.Tensor:
    """What Inductor's `rand`, `randn` or `randint` gives. `randn` is float64, as kernels round it each in their way."""
    result = torch.empty(shape, dtype=_DTYPES[kind], device=device)
    is_cpp, start = device.type == "cpu", 0
    for (part,) in tensors.pieces(result.view(-1)) if is_cpp else ((each,) for each in result.view(-1).split(1 << 24)):
        # A C++ kernel takes only the lower half of the seed.
        first, second = _philox(seed & _WORD if is_cpp else seed, torch.arange(start, start + len(part), device=device))
        start += len(part)
        if kind == "randint":
            part.copy_(_remainder(first | (second << 32), high - low) + low)
        elif kind == "rand":
            part.copy_(_fraction(first, is_cpp))
        else:
            radius, turn = _fraction(first, is_cpp), _fraction(second, is_cpp)
            radius, turn = (1 - radius, (1 - turn).double()) if is_cpp else (radius.clamp(min=1e-7), turn)
            part.copy_((-2 * radius.log().double()).sqrt() * (2 * math.pi * turn).double().cos())
    return result


def _philox(seed: int, counter: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The first two of its four words."""
    words = [counter, *[torch.zeros_like(counter)] * 3]
    for turn in range(10):
        keys = [((seed >> 32 * half) + turn * _KEY_STEPS[half]) & _WORD for half in (0, 1)]
        even, odd = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        words = [((odd >> 32) ^ words[1] ^ keys[0]) & _WORD, odd, ((even >> 32) ^ words[3] ^ keys[1]) & _WORD, even]
    return words[0], words[1] & _WORD


def _fraction(word: torch.Tensor, is_cpp: bool) -> torch.Tensor:
    """A C++ kernel drops the top bit, and Triton flips the others by it."""
    kept = word if is_cpp else torch.where(word >> 31 == 1, ~word, word)
    return (kept & 0x7FFFFFFF).float() * _TO_FRACTION


def _remainder(bits: torch.Tensor, divisor: int) -> torch.Tensor:
    """Of the bits read as unsigned."""
    if divisor >= 2**63:
        return torch.where((bits < 0) & (bits >= divisor - 2**64), bits - (divisor - 2**64), bits)
    shifted = bits % divisor - (divisor - 2**64 % divisor) * (bits < 0)
    return shifted % divisor
