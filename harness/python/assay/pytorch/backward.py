"""Watches the program's own backward pass go through the part of autograd's graph that one call made.

A backward pass of assay's own would use up the compiled graph's saved tensors, and fire the program's hooks.
"""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch

from assay.pytorch.interception import unseen_by_dynamo
from assay.pytorch.patches import private

_Slot = tuple[int, int]
"""A node's number, and that of a gradient that it takes."""


def next_node_number() -> int:
    """The nodes that this thread makes from now on have this number or a higher one."""
    return int(torch._C._autograd._get_sequence_nr())


def edge_of(tensor: torch.Tensor) -> Any:
    """Where the gradient of the tensor, as it is now, goes."""
    return id(tensor) if tensor.grad_fn is None else (tensor.grad_fn, tensor.output_nr)


def can_be_watched() -> bool:
    """Compiled autograd would trace the hooks."""
    dynamo = torch._dynamo
    return not (dynamo.config.compiled_autograd or dynamo.compiled_autograd.compiled_autograd_enabled)


@contextlib.contextmanager
def versions_kept(tensors: Iterable[torch.Tensor]) -> Iterator[None]:
    """A write that is undone must not make autograd refuse a tensor that it has saved."""
    with contextlib.ExitStack() as stack:
        for tensor in tensors:
            if not tensor.is_inference():
                stack.enter_context(private("torch.autograd:_unsafe_preserve_version_counter")(tensor))
        yield


@contextlib.contextmanager
def without_hooks(tensors: Iterable[torch.Tensor]) -> Iterator[None]:
    """Those of `Tensor.register_hook`, which belong to the program's own backward pass."""
    with contextlib.ExitStack() as stack:
        for hooks in filter(None, (tensor._backward_hooks for tensor in tensors)):
            stack.callback(hooks.update, hooks.copy())
            hooks.clear()
        yield


def ends_recomputation(error: Exception) -> bool:
    """Activation checkpointing stops a call in this way once it has what the backward pass needs."""
    return isinstance(error, private("torch.utils.checkpoint:_StopRecomputationError"))


def without_saving_hooks() -> contextlib.AbstractContextManager[Any]:
    """Those of the program, as of a checkpoint around the call, must not get the tensors that eager saves."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("it raises if there are any"):
            return contextlib.nullcontext()
    except RuntimeError:
        return torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lambda tensor: tensor)


class BackwardWatch:
    """It holds no node of the graph."""

    def __init__(self) -> None:
        self.cotangents: dict[str, torch.Tensor] = {}
        """What came to each output from outside the call."""
        self.gradients: dict[str, torch.Tensor] = {}
        """What the call passed on to each source."""
        self.wanted: set[str] = set()
        """The sources whose gradient the pass asked for."""
        self.obstacle = ""
        """Why these do not tell the whole story, if they do not."""
        self.is_over = False
        self._has_begun = False
        self._from_inside: dict[_Slot, torch.Tensor] = {}
        self._outputs: dict[_Slot, str] = {}

    def stop(self) -> None:
        """Frees what it has gathered."""
        self.obstacle, self.cotangents, self.gradients, self._from_inside = "it has stopped", {}, {}, {}

    def follow(
        self, outputs: Mapping[str, torch.Tensor], edges: Mapping[str, Any], first: int, on_start: Callable[[], None]
    ) -> None:
        """`edges` are those of the sources from before the call, and `first` is the number of the call's first node.

        Only the nodes hold `on_start`, so it lives as long as a backward pass can come.
        """
        sources = {edge: name for name, edge in reversed(list(edges.items()))}
        numbers: dict[Any, int] = {}
        unvisited: list[Any] = []

        def target_of(node: Any, slot: int) -> _Slot | str | None:
            if node is None:
                return None
            if type(node).__name__ == "AccumulateGrad":
                return sources.get(id(node.variable))
            if (node, slot) in sources:
                return sources[node, slot]
            if node._sequence_nr() < first:
                self.obstacle = "they go on through a tensor from before the call that is no argument"
                return None
            if node not in numbers:
                numbers[node] = len(numbers)
                unvisited.append(node)
            return numbers[node], slot

        for name, output in outputs.items():
            is_new = output.grad_fn is not None and output.grad_fn._sequence_nr() >= first  # type: ignore[attr-defined]
            if is_new and isinstance(slot := target_of(output.grad_fn, output.output_nr), tuple):
                self._outputs.setdefault(slot, name)
        while unvisited:
            node = unvisited.pop()
            targets = [target_of(*edge) for edge in node.next_functions]
            node.register_prehook(self._hook_for(self._take_in, numbers[node], on_start))
            node.register_hook(self._hook_for(self._pass_on, targets, on_start))

    def _hook_for(
        self, step: Callable[[Any, Any], None], place: Any, on_start: Callable[[], None]
    ) -> Callable[..., None]:
        def hook(gradients: Any, *_others: Any) -> None:
            if self.is_over:
                return
            try:
                with torch.no_grad():
                    self._begin(on_start)
                    if not self.obstacle:
                        step(place, gradients)
            except Exception as error:
                self.obstacle = f"assay could not follow them ({type(error).__name__})"

        return unseen_by_dynamo(hook)

    def _begin(self, on_start: Callable[[], None]) -> None:
        if not self._has_begun:
            self._has_begun = True
            torch.autograd.Variable._execution_engine.queue_callback(functools.partial(setattr, self, "is_over", True))
            on_start()

    def _take_in(self, node: int, totals: Any) -> None:
        for number, total in enumerate(totals):
            inside = self._from_inside.pop((node, number), None)
            if total is None or total is inside or (inside is not None and _are_equal(total, inside)):
                continue
            if name := self._outputs.get((node, number)):
                self.cotangents[name] = total.detach().clone() if inside is None else total - inside
            else:
                self.obstacle = "some came in through a tensor that the call did not return"

    def _pass_on(self, targets: list[_Slot | str | None], gradients: Any) -> None:
        edges = torch._C._current_autograd_node().next_functions
        for target, gradient, (node, _) in zip(targets, gradients, edges, strict=True):
            if isinstance(target, str) and _will_run(node):
                self.wanted.add(target)
            if target is not None and gradient is not None:
                sums: dict[Any, torch.Tensor] = self.gradients if isinstance(target, str) else self._from_inside
                sums[target] = sums[target] + gradient if target in sums else gradient.detach().clone()


def _are_equal(one: torch.Tensor, other: torch.Tensor) -> bool:
    return torch.equal(one, other) or torch.equal(one.nan_to_num(), other.nan_to_num())


def _will_run(node: Any) -> bool:
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # A leaf that `autograd.grad` asks for.
        return True
