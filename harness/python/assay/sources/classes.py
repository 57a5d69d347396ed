"""Collects and runs the `test_*` methods of classes in PyTorch's style."""

import dataclasses
import inspect
import re
import textwrap
import unittest
from types import ModuleType

from assay.check import report_codegen_error
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError, UserError, summarise
from assay.model.recorder import Recorder
from assay.model.result import Aspect, Kind, Stage
from assay.protocol.messages import ListedTest
from assay.pytorch import compiler, testing
from assay.sources.base import Context, Test
from assay.sources.common_method import Common, TensorTestCase

_COPY_SUFFIX = re.compile(r"(_dynamic_shapes)?(_(cpu|cuda|xpu|mps))?$")
_UPSTREAM_FAILURES = [Kind.NO_KERNEL, Kind.NO_LOOP, Kind.STATIC_LOOP, Kind.RECOMPILES, Kind.CODEGEN_ERROR]
_ALL_FAILURES: list[Kind] = [kind for kind in Kind if kind != Kind.CASE_ERROR]


class TemplateTest(Test):
    """A method may do anything, such as define an operator, so all of it runs in the test's own fork."""

    dtype = "float32"

    def __init__(self, name: str, owner: type, method_name: str) -> None:
        self.name = name
        self.owner = owner
        self.method_name = method_name
        self.method = getattr(owner, method_name)
        self.function = inspect.unwrap(self.method)
        self.line = getattr(getattr(self.function, "__code__", None), "co_firstlineno", 1)
        self.copied_to: list[type] = []

    def source(self) -> str:
        try:
            return textwrap.dedent(inspect.getsource(self.function))
        except (OSError, TypeError):
            return f"# {self.owner.__name__}.{self.method_name}\n"

    def describe(self) -> ListedTest:
        if getattr(self.method, "__unittest_expecting_failure__", False):
            return dataclasses.replace(super().describe(), marked_xfail=_ALL_FAILURES)
        if getattr(self.method, "_expected_failure_codegen_dynamic", False):
            return dataclasses.replace(super().describe(), marked_xfail=_UPSTREAM_FAILURES)
        return super().describe()

    def run(self, context: Context) -> None:
        for marked in (self.owner, self.method):
            if getattr(marked, "__unittest_skip__", False):
                raise unittest.SkipTest(getattr(marked, "__unittest_skip_why__", ""))
        runnable = self._runnable_class(context)
        context.recorder.enter(Stage.EAGER)
        try:
            # PyTorch's suite sets this, so that a test's own `torch.compile` is dynamic too.
            with compiler.patched({"dynamo.assume_static_by_default": False}):
                runnable.setUpClass()
                instance = runnable(self.method_name)
                seed_generators(context.seed, context.device)
                instance.debug()
                runnable.tearDownClass()
        except (unittest.SkipTest, CaseError, UserError):
            raise
        except Exception as error:
            _report(context.recorder, error, compiled=context.backend.graphs > 0)

    def _runnable_class(self, context: Context) -> type[unittest.TestCase]:
        """The template, with the set-up and helpers of the class that it was copied to for this device."""
        bases = [self.owner]
        if copy := next((c for c in self.copied_to if getattr(c, "device", context.device) == context.device), None):
            bases = [copy] if issubclass(copy, self.owner) else [self.owner, copy]
        pytorchs = testing.loaded_test_case()
        if not any(issubclass(base, unittest.TestCase) for base in bases):
            bases.append(pytorchs or TensorTestCase)
        elif not (pytorchs and any(issubclass(base, pytorchs) for base in bases)):
            bases.append(TensorTestCase)
        members = {"device": context.device, "assay_context": context, self.method_name: self.method}
        return type(self.owner.__name__, (Common, *bases), members)


def _report(recorder: Recorder, error: Exception, compiled: bool) -> None:
    if compiler.is_codegen_error(error):
        report_codegen_error(recorder, error)
    elif compiled and isinstance(error, AssertionError):
        recorder.fail(
            Kind.MISMATCH, f"the test's own assertion failed: {summarise(error)}", "", error, Aspect.ASSERTION
        )
    elif compiler.passed_through_compiled_code(error):
        recorder.fail(Kind.CRASH, f"compiled code raised {summarise(error)}", error=error)
    else:
        recorder.fail(Kind.CASE_ERROR, f"the test raised {summarise(error)}", error=error)


def template_tests(module: ModuleType) -> list[Test]:
    """Each test once, however many classes inherit it or were given a copy by `copy_tests`."""
    classes = [v for v in vars(module).values() if isinstance(v, type) and v.__module__ == module.__name__]
    tests: dict[str, TemplateTest] = {}
    # A copy names its device, and the template does not.
    for owner in sorted(dict.fromkeys(classes), key=lambda owner: hasattr(owner, "device")):
        for method_name in _test_methods(owner):
            name = method_name.removeprefix("test_")
            is_copy = method_name.endswith(f"_{getattr(owner, 'device', None)}")
            test = TemplateTest(_COPY_SUFFIX.sub("", name) if is_copy else name, owner, method_name)
            stem = _COPY_SUFFIX.sub("", name)
            original = next((t for t in (tests.get(name), tests.get(stem)) if t and t.function is test.function), None)
            if original := original or (tests.get(stem) if is_copy else None):
                original.copied_to.append(owner)
                continue
            if test.name in tests:
                test.name = f"{owner.__name__}.{test.name}"
            tests[test.name] = test
    return sorted(tests.values(), key=lambda test: test.line)


def _test_methods(owner: type) -> list[str]:
    def names() -> list[str]:
        return [name for name in dir(owner) if name.startswith("test_") and callable(getattr(owner, name))]

    if any(hasattr(getattr(owner, name), "parametrize_fn") and name in vars(owner) for name in names()):
        testing.expand_parametrized(owner)
    return names()
