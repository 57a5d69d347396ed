"""Runs one test method under unittest, with its fixtures, and turns what unittest reports into findings."""

import functools
import inspect
import unittest
from collections.abc import Callable
from typing import Any

import torch

from assay.backends.device_faults import ContextLost
from assay.check import report_codegen_error
from assay.inputs.copies import tensors_in
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError, KernelUnavailable, UserError, summarise
from assay.model.result import Aspect, Kind, Stage
from assay.pytorch import compiler, testing
from assay.pytorch.patches import Patches
from assay.sources.base import Context
from assay.sources.common_method import Common


def as_test_case(template: type, context: Context) -> type[unittest.TestCase]:
    """The template on top of PyTorch's TestCase, as `copy_tests` would put it."""

    class Seeded(testing.test_case()):  # type: ignore[misc]
        def setUp(self) -> None:
            super().setUp()
            seed_generators(context.seed, context.device)  # Over PyTorch's fixed seed, so that --seed counts.

    return type(template.__name__, (template, Seeded), {"__module__": template.__module__})


def run_method(test: unittest.TestCase, context: Context) -> None:
    recorder, common, outcome = context.recorder, Common(context), _Outcome()
    failed_checks: list[BaseException] = []
    recorder.enter(Stage.EAGER)
    with Patches() as patches:
        _equip(patches, test, common, context.device)
        testing.watch_file_check(patches, failed_checks.append)
        if not context.options.static:
            # PyTorch's suite sets this, so that a test's own `torch.compile` is dynamic too.
            patches.enter_context(compiler.patched({"dynamo.assume_static_by_default": False}))
        seed_generators(context.seed, context.device)
        unittest.TestSuite([test]).run(outcome)

    for error, size in common.unmatched:
        if error not in outcome.raised:
            message = f"compiled code raised nothing, but eager raised {summarise(error)}"
            recorder.fail(Kind.MISMATCH, message, size, aspect=Aspect.ERROR)
    for error in outcome.raised:
        if isinstance(error, KernelUnavailable | ContextLost | CaseError | UserError):
            raise error
        if error in common.eager_errors:
            recorder.fail(Kind.CASE_ERROR, f"eager raised {summarise(error)}", common.eager_errors[error], error)
        elif isinstance(error, Exception) and compiler.is_codegen_error(error):
            report_codegen_error(recorder, error, common.compiled_errors.get(error, ""))
        elif error not in common.compiled_errors and (
            isinstance(error, test.failureException) or error in failed_checks
        ):
            message = f"the test's own assertion failed: {summarise(error)}"
            recorder.fail(Kind.MISMATCH, message, "", error, Aspect.ASSERTION)
        elif error in common.compiled_errors or compiler.passed_through_compiled_code(error):
            size = common.compiled_errors.get(error, "")
            recorder.fail(Kind.CRASH, f"compiled code raised {summarise(error)}", size, error)
        else:
            recorder.fail(Kind.CASE_ERROR, f"the test raised {summarise(error)}", error=error)
    if not (context.backend.graphs or outcome.raised or outcome.skipped):
        recorder.note("it gave assay no graph to check, so only its own assertions counted")
    for skipped, reason in outcome.skipped:
        if getattr(skipped, "test_case", None) is not test:
            raise unittest.SkipTest(reason)
        recorder.note(f"a subtest was skipped: {reason}")


class _Outcome(unittest.TestResult):
    """Keeps each exception. Whether a failure was expected is for the table and the marks to say."""

    def __init__(self) -> None:
        super().__init__()
        self.raised: list[BaseException] = []

    def addError(self, test: Any, err: Any) -> None:
        _, error, frames = err
        while frames.tb_next and "__unittest" in frames.tb_frame.f_globals:
            frames = frames.tb_next
        self.raised.append(error.with_traceback(frames))

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(subtest, err)


def _equip(patches: Patches, test: unittest.TestCase, common: Common, device: str) -> None:
    owner = type(test)

    def call_common(self: unittest.TestCase, /, *args: Any, **kwargs: Any) -> None:
        common(self, *args, **kwargs)

    patches.set(owner, "common", call_common)
    if getattr(owner, "device", None) != torch.device(device):
        patches.set(owner, "device", device)
    for name in ("assertEqual", "assertNotEqual"):
        if getattr(owner, name) is getattr(unittest.TestCase, name):
            patches.set(owner, name, _taking_tensors(name))


def _taking_tensors(name: str) -> Callable[..., None]:
    """unittest's assertion, but PyTorch's for the tensors and tolerances that unittest cannot take."""

    def assertion(self: unittest.TestCase, first: Any, second: Any, msg: Any = None, **options: Any) -> None:
        if options or _holds_tensors((first, second)):
            getattr(testing.test_case()(), name)(first, second, msg, **options)
        else:
            getattr(unittest.TestCase, name)(self, first, second, msg)

    return assertion


def _holds_tensors(tree: Any) -> bool:
    try:
        return bool(tensors_in(tree))
    except (ValueError, RecursionError):  # A container that PyTorch cannot walk, which unittest may still compare.
        return False


def insisting_on_body(method: Callable[..., Any]) -> Callable[..., None]:
    """To call a coroutine or a generator runs none of it, and unittest counts that as a pass."""

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> None:
        returned = method(*args, **kwargs)
        if inspect.iscoroutine(returned) or inspect.isgenerator(returned) or inspect.isasyncgen(returned):
            getattr(returned, "close", lambda: None)()
            raise CaseError("the method is `async` or has a `yield`, so its body never ran")

    return call
