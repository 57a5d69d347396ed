"""What a test method in PyTorch's style finds on `self`."""

import contextlib
import unittest
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from assay.compare.snapshot import take_snapshot
from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.resizing import describe_shapes
from assay.model.errors import CaseError
from assay.model.program import Call, Program
from assay.pytorch import compiler, eager
from assay.sources.base import Context


class Common:
    """Goes before the user's class, so that its `common` is the one that runs."""

    device: str
    assay_context: Context
    assay_expects_error = False

    def common(
        self,
        model: Callable[..., Any],
        example_inputs: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        *,
        atol: float | None = None,
        rtol: float | None = None,
        grad_atol: float | None = None,
        grad_rtol: float | None = None,
        check_lowp: bool = True,
        exact_dtype: bool = True,
        exact_stride: bool = False,
        nopython: bool = True,
        copy_to_gpu: bool = True,
        assert_equal: bool = True,
        check_gradient: bool = False,
        output_process_fn_grad: Callable[[Any], Any] | None = None,
        **_moot: Any,
    ) -> None:
        """Takes the keywords of PyTorch's `check_model`. docs/cases.md says what becomes of each."""
        args, kwargs = tuple(example_inputs), dict(kwargs or {})
        if self.device != "cpu":
            model = model.to(self.device) if isinstance(model, torch.nn.Module) else model
            args, kwargs = copy_inputs((args, kwargs), self.device) if copy_to_gpu else (args, kwargs)

        def check(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
            program = Program(
                subject=model,
                calls=[Call(describe_shapes(args, kwargs), *copy_inputs((args, kwargs)))],
                device=self.device,
                seed=self.assay_context.seed,
                backward=check_gradient,
                rtol=rtol,
                atol=atol,
                gradient_rtol=grad_rtol,
                gradient_atol=grad_atol,
                grad_enabled=torch.is_grad_enabled(),
                fullgraph=nopython,
                exact_dtype=exact_dtype,
                exact_stride=exact_stride,
                compare_values=assert_equal,
                before_backward=output_process_fn_grad,
                derive_shapes=True,
            )
            self._check(program, args, kwargs)

        halves = None
        # As in PyTorch, a GPU repeats a float32 test in float16.
        if check_lowp and self.device != "cpu" and any(t.dtype == torch.float32 for t in tensors_in(args)):
            halves = eager.map_tensors(lambda t: t.half() if t.dtype == torch.float32 else t, copy_inputs(args))
        check(args, kwargs)
        if halves:
            model = model.half() if isinstance(model, torch.nn.Module) else model
            check(halves, kwargs)

    def _check(self, program: Program, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        compiler.reset()  # The test may go on to look at Inductor's counters.
        if self.assay_expects_error:
            compiled = compiler.Compiled(program.subject, {"dynamic": True, "fullgraph": program.fullgraph})
            take_snapshot(program, program.calls[0])
            take_snapshot(program, program.calls[0], compiled.call)
            return
        try:
            check = self.assay_context.start_check(program)
        except CaseError as error:
            raise (error.__cause__ or error) from None  # The test may be ready to catch it.
        check.finish()
        # The test may go on to look at inputs that the model writes to.
        take_snapshot(program, program.calls[0], arguments=(args, kwargs))

    def assertRaises(self, *args: Any, **kwargs: Any) -> Any:
        return self._expecting_error(super().assertRaises, 1, args, kwargs)  # type: ignore[misc]

    def assertRaisesRegex(self, *args: Any, **kwargs: Any) -> Any:
        return self._expecting_error(super().assertRaisesRegex, 2, args, kwargs)  # type: ignore[misc]

    def _expecting_error(self, assertion: Any, own: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Inside these, `common` lets an error through to the test instead of reporting it."""

        @contextlib.contextmanager
        def expecting(**options: Any) -> Iterator[Any]:
            before, self.assay_expects_error = self.assay_expects_error, True
            try:
                with assertion(*args[:own], **options) as caught:
                    yield caught
            finally:
                self.assay_expects_error = before

        if len(args) <= own:
            return expecting(**kwargs)
        with expecting():
            return args[own](*args[own + 1 :], **kwargs)


class TensorTestCase(unittest.TestCase):
    """Stands in for PyTorch's TestCase, which needs packages that PyTorch does not install."""

    def assertEqual(
        self,
        first: Any,
        second: Any,
        msg: Any = None,
        *,
        atol: float | None = None,
        rtol: float | None = None,
        exact_dtype: bool = True,
        exact_stride: bool = False,
        equal_nan: bool = True,
        **_moot: Any,
    ) -> None:
        ours, theirs = ([leaf for _, leaf in eager.named_leaves(_unsized(tree))] for tree in (first, second))
        if not any(isinstance(leaf, torch.Tensor | float) for leaf in ours + theirs):
            if isinstance(first, list | tuple) and isinstance(second, list | tuple):
                first, second = list(first), list(second)
            super().assertEqual(first, second, msg)
            return
        if isinstance(first, torch.Tensor) != isinstance(second, torch.Tensor):
            first, second, exact_dtype = torch.as_tensor(first), torch.as_tensor(second), False
        torch.testing.assert_close(
            first,
            second,
            atol=atol,
            rtol=rtol,
            equal_nan=equal_nan,
            check_device=False,
            check_dtype=exact_dtype,
            check_stride=exact_stride,
            msg=msg,
        )

    def assertNotEqual(self, first: Any, second: Any, msg: Any = None, **options: Any) -> None:
        try:
            self.assertEqual(first, second, **options)
        except AssertionError:
            return
        self.fail(msg or f"{first!r} equals {second!r}")


def _unsized(value: Any) -> Any:
    return tuple(value) if isinstance(value, torch.Size) else value
