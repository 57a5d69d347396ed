"""Further eager runs that say which differences are no fault. They are made only when values differ.

docs/comparison.md gives the rules.
"""

import copy
import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import torch

from assay.compare import jitter
from assay.compare.snapshot import Snapshot, take_snapshot
from assay.compare.values import as_tensor, flat_doubles, measure_excess
from assay.inputs.copies import copy_inputs, tensors_in
from assay.model.program import Call, Program
from assay.model.recorder import Recorder
from assay.pytorch import compiler, eager

_Argument = TypeVar("_Argument")

_RANDOM_DRAWS = 16
_DISTURBED_RUNS = 8
_JITTERED_RUNS = 16
_MOST_JITTERED_ALONE = 24
# Small enough for a smooth function to be linear over it, and large enough to show in float64.
_DISTURBANCE = 2.0**-40
# A response above this, relative to the tensor's values, is a jump such as `floor` makes at an integer.
_STEEPEST_SLOPE = 2.0**24


class ReferenceRuns:
    def __init__(self, program: Program, call: Call, draws_randomly: bool, recorder: Recorder) -> None:
        self._recorder = recorder
        self._program = program
        self._call = call
        self._draws_randomly = draws_randomly

    def random_draws(self, name: str) -> torch.Tensor | None:
        """A row of eager's values for each of several seeds, if they depend on the seed."""
        if not self._draws_randomly or compiler.setting("fallback_random") or name not in self._reseeded[0]:
            return None
        rows = [flat_doubles(as_tensor(seen[name])) for seen in self._reseeded]
        draws = torch.stack([row for row in rows if row.shape == rows[0].shape])
        if torch.equal(draws.nan_to_num(), draws[:1].nan_to_num().expand_as(draws)):
            return None
        self._recorder.note(f"{name} is random, and was compared by shape, dtype and range")
        return draws

    def tolerated_elements(
        self, name: str, actual: torch.Tensor, expected: torch.Tensor, differs: torch.Tensor, rtol: float, atol: float
    ) -> torch.Tensor:
        """Which of the elements that differ are explained by rounding or by uninitialised memory."""
        tolerated = torch.zeros_like(differs)
        for reason, explain in (
            ("has uninitialised elements, which were not compared", self._uninitialised),
            ("differs from eager by rounding alone, as a float64 run shows", self._rounding),
            ("has elements that rounding decides, which were not compared", self._amplified),
        ):
            explained = explain(name, actual, expected, rtol, atol) if (differs & ~tolerated).any() else None
            if explained is not None and (explained & differs).any():
                self._recorder.note(f"{name} {reason}")
                tolerated |= explained
        return tolerated

    def _uninitialised(
        self, name: str, actual: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float
    ) -> torch.Tensor | None:
        zeros, threes = (_like(expected, seen, name) for seen in self._filled)
        excess = None if zeros is None or threes is None else measure_excess(zeros, threes, 0, 0)
        return None if excess is None else excess > 0

    def _rounding(
        self, name: str, actual: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float
    ) -> torch.Tensor | None:
        exact = _like(expected, self._exact, name)
        if exact is None:
            return None
        excess = measure_excess(actual, exact.to(expected.dtype), rtol, atol)
        if excess is None:
            return torch.ones(expected.numel(), dtype=torch.bool)
        close = excess == 0
        if not (expected.is_floating_point() or expected.is_complex()):
            return close
        allowed = atol + rtol * flat_doubles(exact).abs()
        error, eager_error = (flat_doubles(values.to(exact) - exact).abs() for values in (actual, expected))
        slack = eager_error.nan_to_num(0, 0, 0)
        # A case that states its tolerance means it.
        if self._program.rtol is None and self._program.atol is None:
            slack = slack.maximum(self._sensitivity(name, exact) * self._roundoff(expected.dtype))
        return close | (error.isfinite() & (error <= allowed + slack))

    def _amplified(
        self, name: str, actual: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float
    ) -> torch.Tensor | None:
        if not self._call.invented:
            return None
        runs = [
            values for seen in (self._exact, *self._jittered) if (values := _like(expected, seen, name)) is not None
        ]
        return jitter.within_spread(actual, expected, runs, rtol, atol)

    def _sensitivity(self, name: str, exact: torch.Tensor) -> torch.Tensor:
        """How far each element moves for a unit of relative error in every input and every operation."""
        runs = [values for seen in self._disturbed if (values := _like(exact, seen, name)) is not None]
        if not runs:
            return torch.zeros(exact.numel(), dtype=torch.float64)
        slopes = torch.stack([flat_doubles(run - exact).abs() for run in runs]).nan_to_num(0, 0, 0) / _DISTURBANCE
        scale = flat_doubles(exact).abs().nan_to_num(0, 0, 0).clamp(min=1)
        return slopes.masked_fill(slopes > _STEEPEST_SLOPE * scale, 0).square().mean(0).sqrt()

    def _roundoff(self, result: torch.dtype) -> float:
        """The relative error to allow each operation, by the narrowest type in the call."""
        dtypes = {result, *(tensor.dtype for tensor in tensors_in((self._call.args, self._call.kwargs)))}
        epsilons = [torch.finfo(dtype).eps for dtype in dtypes if dtype.is_floating_point or dtype.is_complex]
        # Sums accumulate in float32 or wider and in any order, so there the error can build up.
        return max(epsilon * (64 if epsilon < 1e-6 else 2) for epsilon in epsilons)

    @cached_property
    def _reseeded(self) -> list[Snapshot]:
        return [take_snapshot(self._program, self._call, seed_offset=1 + draw) for draw in range(_RANDOM_DRAWS)]

    @cached_property
    def _filled(self) -> list[Snapshot]:
        def run(value: int) -> Snapshot:
            arguments = copy_inputs((self._call.args, self._call.kwargs))
            with eager.FillingEmpty(value):
                return take_snapshot(self._program, self._call, arguments=arguments)

        return [_if_possible(run, value) for value in (0, 3)]

    @cached_property
    def _exact(self) -> Snapshot:
        return _if_possible(self._run_wide, 0)

    @cached_property
    def _disturbed(self) -> list[Snapshot]:
        return [_if_possible(self._run_wide, 1 + run) for run in range(_DISTURBED_RUNS)]

    @cached_property
    def _jittered(self) -> list[Snapshot]:
        def run(moving: jitter.Jitter) -> Snapshot:
            arguments = copy_inputs((self._call.args, self._call.kwargs))
            with eager.Intercepting(moving):
                return take_snapshot(self._program, self._call, arguments=arguments)

        together = [jitter.Jitter(seed) for seed in range(_JITTERED_RUNS)]
        runs = [_if_possible(run, moving) for moving in together]
        # One operation's noise can drown another's: equal values that are moved apart have a variance.
        alone = range(together[0].operations)[-_MOST_JITTERED_ALONE:]
        return runs + [_if_possible(run, jitter.Jitter(seed, only)) for only in alone for seed in (0, 1)]

    def _run_wide(self, disturbance_seed: int) -> Snapshot:
        """A run in float64; undisturbed for the seed 0."""
        generator = torch.Generator().manual_seed(disturbance_seed)

        def disturb(tensor: torch.Tensor) -> torch.Tensor:
            if disturbance_seed and (tensor.is_floating_point() or tensor.is_complex()) and 0 not in tensor.stride():
                signs = torch.randint(2, tensor.shape, generator=generator).double() * 2 - 1
                tensor.detach().mul_(1 + _DISTURBANCE * signs.to(tensor.device))
            return tensor

        program = self._program
        arguments = copy_inputs((self._call.args, self._call.kwargs), wide=True)
        if isinstance(program.subject, torch.nn.Module):
            program = dataclasses.replace(program, subject=copy.deepcopy(program.subject).double())
        for tensor in tensors_in(arguments):
            disturb(tensor)
        with eager.InDoublePrecision(disturb):
            return take_snapshot(program, self._call, arguments=arguments)


def _if_possible(run: Callable[[_Argument], Snapshot], argument: _Argument) -> Snapshot:
    """Not every subject can run in another precision or mode. Then that run tolerates nothing."""
    try:
        return run(argument)
    except Exception:
        return {}


def _like(model: torch.Tensor, seen: Snapshot, name: str) -> torch.Tensor | None:
    value = as_tensor(seen[name]) if isinstance(seen.get(name), torch.Tensor | float | complex) else None
    return value if value is not None and value.shape == model.shape else None
