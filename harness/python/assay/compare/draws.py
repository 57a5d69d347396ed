"""Gives eager the random numbers that compiled code drew."""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import torch

from assay.inputs.copies import tensors_in
from assay.inputs.seeding import Generators
from assay.pytorch import eager, generator, tensors
from assay.pytorch.patches import Patches


@dataclass(frozen=True)
class Seeds:
    """Those of one run of a graph, with the generators' states around their drawing."""

    values: list[int]
    device: str
    before: torch.Tensor
    after: torch.Tensor


@dataclass
class Draws:
    """What a call took from the generators."""

    start: Generators
    end: Generators
    seeds: list[Seeds] = field(default_factory=list)
    may_be_unseen: bool = False
    threshold: "Threshold | None" = None
    """Known once a comparison has agreed under it, which spares that of the gradients the search."""


@contextlib.contextmanager
def watch_draws(device: str) -> Iterator[Draws]:
    """Changes no number that is drawn."""
    start = Generators.now(device)
    draws = Draws(start, start)

    def note(seeds: torch.Tensor, fill: Callable[[], Any]) -> None:
        kind = seeds.device.type
        before = Generators.state_of(kind)
        fill()
        values = [] if generator.is_discarding_seeds() else seeds.flatten().tolist()
        # Activation checkpointing draws the same seeds again for the backward pass.
        if not any(earlier.device == kind and torch.equal(before, earlier.before) for earlier in draws.seeds):
            draws.seeds.append(Seeds(values, kind, before, Generators.state_of(kind)))

    def doubt() -> None:
        draws.may_be_unseen = True

    with generator.watch_seeds(generator.SeedListener(note, doubt)):
        yield draws
    draws.end = Generators.now(device)
    draws.may_be_unseen |= generator.may_draw_unseen(device)


class Reading(Enum):
    """Which of eager's draws took which seed is not recorded, but there are few ways to read it."""

    IN_STEP = auto()
    """A draw takes a seed once the generator has come to where that seed was drawn. Other draws are ATen's."""
    SEEDS_FIRST = auto()
    """A draw takes the next seed wherever the generator is, since Inductor may move ATen's draws."""
    OTHER_LAYOUT = auto()
    """As before, but a draw such as `rand_like` fills its numbers in another order of the dimensions.

    It follows its operand's layout, and a decomposition may keep a transposed layout where eager does not, or lose it.
    """


class Threshold(Enum):
    """What a 16-bit dropout rounds before it compares a draw with its probability. Versions and settings differ."""

    NOTHING = auto()
    PROBABILITY = auto()
    BOTH = auto()


@dataclass
class _Position:
    draws: int = 0
    seeds_passed: int = 0
    """How many `Seeds` the generator has stepped over."""
    taken: dict[str, int] = field(default_factory=dict)
    """Seeds, by the type of device."""


class Replay:
    """One run of eager with the draws of a compiled call.

    Inductor's draws are computed from its seeds. ATen's draws, such as `randperm`, are made by the real generator,
    which steps over the seeds.
    """

    def __init__(self, draws: Draws, reading: Reading, threshold: Threshold, dead: frozenset[int]) -> None:
        """`dead` numbers the draws that reach no result, which the compiler drops."""
        self._draws = draws
        self._reading = reading
        self.threshold = threshold
        self._dead = dead
        self._at = _Position()
        self._depth = 0
        self._saved: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()
        self._positions: dict[int, _Position] = {}
        self._transposed: dict[torch.Size, tuple[int, ...]] = {}
        """For each shape, the strides of the last operand that was not contiguous."""
        self.end = draws.start
        self.depends_on_threshold = False
        self.drew_more = False
        """Eager went on drawing when compiled code had stopped."""
        self.depends_on_layout = False
        """ATen filled a tensor that is not contiguous, and Inductor may have laid it out otherwise."""

    @contextlib.contextmanager
    def running(self, trace: "Trace | None" = None) -> Iterator[None]:
        self._draws.start.put()
        perform = trace.around(self._perform, lambda: self._at.draws) if trace else self._perform
        is_plain = self._reading is Reading.IN_STEP and not self._draws.seeds and not trace and not self._dead
        with Patches() as patches:
            if not is_plain:
                self._follow_checkpoints(patches)
                patches.enter_context(generator.dropout_as_one_operation(lambda: self._decomposes("cpu")))
                patches.enter_context(eager.Intercepting(perform))
            yield
        self._step_over_seeds()
        self.end = Generators.now(self._draws.start.device)

    @property
    def kept_step(self) -> bool:
        """Whether both sides took the same from ATen's and NumPy's generators."""
        return self._at.seeds_passed == len(self._draws.seeds) and not self.end.moved(self._draws.end) - {"random"}

    def _follow_checkpoints(self, patches: Patches) -> None:
        """Activation checkpointing sets the generator back, and draws the same numbers again."""
        get_state, set_state = torch.get_rng_state, torch.set_rng_state

        def get() -> torch.Tensor:
            state = get_state()
            self._saved[id(state)] = state
            self._positions[id(state)] = dataclasses.replace(self._at, taken=dict(self._at.taken))
            return state

        def put(state: torch.Tensor) -> None:
            set_state(state)
            if self._saved.get(id(state)) is state:
                self._at = dataclasses.replace(at := self._positions[id(state)], taken=dict(at.taken))

        patches.set(torch, "get_rng_state", get)
        patches.set(torch, "set_rng_state", put)

    def _perform(self, operation: eager.Operation) -> Any:
        if self._reading is Reading.OTHER_LAYOUT:
            dense = (each for each in operation.tensors() if tensors.has_memory(each))
            self._transposed |= {each.shape: each.stride() for each in dense if not each.is_contiguous()}
        if not generator.is_draw(operation):
            return operation.run()
        if operation.is_composite and operation.name != "dropout":
            with eager.Intercepting(self._perform):
                return operation.decompose()
        if self._depth:
            return self._draw(operation)
        self._at.draws += 1
        if self._at.draws - 1 in self._dead:
            with Generators.kept(self._draws.start.device):
                return operation.run()
        self._depth += 1
        try:
            return self._draw(operation)
        finally:
            self._depth -= 1

    def _draw(self, operation: eager.Operation) -> Any:
        device = operation.device
        if self._decomposes(device.type):
            if generator.takes_a_seed(operation):
                if self._seeds_left(device.type):
                    return self._from_seed(operation)
            elif operation.name in ("native_dropout", "dropout") and self._seeds_left(device.type):
                with eager.Intercepting(self._perform):
                    dropped = self._dropout(*operation.args)
                return dropped if operation.name == "native_dropout" else dropped[0]
            elif self._draws.seeds and (decomposition := generator.decomposition_of(operation)):
                is_turned = self._reading is Reading.OTHER_LAYOUT and operation.name.endswith("_like")
                args = (self._in_other_layout(operation.args[0]), *operation.args[1:]) if is_turned else operation.args
                with eager.Intercepting(self._perform):
                    result = decomposition(*args, **operation.kwargs)
                if result is not NotImplemented:
                    return (
                        torch.empty_like(operation.args[0], dtype=result.dtype).copy_(result) if is_turned else result
                    )
        was_done = not Generators.now(self._draws.start.device).moved(self._draws.end) - {"random"}
        self.drew_more |= was_done and self._at.seeds_passed == len(self._draws.seeds)
        result = operation.run()
        self.depends_on_layout |= not all(tensor.is_contiguous() for tensor in tensors_in(result))
        return result

    def _in_other_layout(self, tensor: torch.Tensor) -> torch.Tensor:
        """An empty tensor like it."""
        strides = self._transposed.get(tensor.shape) if tensor.is_contiguous() else None
        return tensor.new_empty_strided(tensor.shape, strides) if strides else tensor.new_empty(tensor.shape)

    def _dropout(self, tensor: torch.Tensor, p: float, _train: bool) -> tuple[torch.Tensor, torch.Tensor]:
        """Not Inductor's decomposition, so that a fault in that shows."""
        threshold = self.threshold if tensor.element_size() < 4 else Threshold.NOTHING
        self.depends_on_threshold |= tensor.element_size() < 4
        with eager.unobserved():
            limit = p if threshold is Threshold.NOTHING else float(torch.tensor(p, dtype=tensor.dtype, device="cpu"))
        keeps = torch.rand_like(tensor, dtype=None if threshold is Threshold.BOTH else torch.float32) > limit
        return tensor * keeps * (1 / (1 - p)), keeps

    def _from_seed(self, operation: eager.Operation) -> torch.Tensor:
        device, arguments = operation.device, operation.arguments()
        seed = self._seeds_left(device.type)[0]
        self._at.taken[device.type] = self._at.taken.get(device.type, 0) + 1
        with eager.unobserved():
            bounds = arguments.get("low", 0), arguments.get("high", 0)
            numbers = generator.draw(operation.name, seed, arguments["size"], device, *bounds)
        default = torch.int64 if operation.name == "randint" else torch.get_default_dtype()
        numbers = numbers.float() if numbers.is_floating_point() else numbers
        return numbers.to(operation.kwargs.get("dtype") or default)

    def _decomposes(self, device: str) -> bool:
        return bool(self._seeds_left(device)) or self._reading is not Reading.IN_STEP

    def _seeds_left(self, device: str) -> list[int]:
        self._step_over_seeds()
        known = self._draws.seeds[: self._at.seeds_passed if self._reading is Reading.IN_STEP else None]
        values = [value for seeds in known if seeds.device == device for value in seeds.values]
        return values[self._at.taken.get(device, 0) :]

    def _step_over_seeds(self) -> None:
        with eager.unobserved():
            for seeds in self._draws.seeds[self._at.seeds_passed :]:
                if not torch.equal(Generators.state_of(seeds.device), seeds.before):
                    return
                Generators.put_state(seeds.device, seeds.after)
                self._at.seeds_passed += 1


class Trace:
    """Follows which draws reach which tensors."""

    def __init__(self) -> None:
        self._reaching: weakref.WeakKeyDictionary[torch.UntypedStorage, frozenset[int]] = weakref.WeakKeyDictionary()
        self.count = 0
        self.escaped: frozenset[int] = frozenset()
        """The draws that reached Python, or a tensor that cannot be followed."""

    def reaching(self, value: Any) -> frozenset[int]:
        is_followed = isinstance(value, torch.Tensor) and tensors.has_memory(value)
        return self.escaped | (self._reaching.get(value.untyped_storage(), frozenset()) if is_followed else frozenset())

    def around(
        self, perform: Callable[[eager.Operation], Any], draws_so_far: Callable[[], int]
    ) -> Callable[[eager.Operation], Any]:
        def follow(operation: eager.Operation) -> Any:
            first = draws_so_far()
            result = perform(operation)
            self.count = max(self.count, draws_so_far())
            sources = [] if operation.name.endswith("_like") else operation.tensors()
            draws = frozenset(range(first, draws_so_far())).union(*map(self.reaching, sources))
            targets = [*tensors_in(result), *operation.written()]
            if isinstance(result, bool | int | float | complex) or not all(map(tensors.has_memory, targets)):
                self.escaped |= draws
            elif draws:
                self._reaching.update({target.untyped_storage(): draws | self.reaching(target) for target in targets})
            return result

        return follow
