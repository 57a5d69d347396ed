"""Test classes: what is listed, and what a run of a method finds. Nothing is compiled."""

import itertools
import sys
import textwrap
import unittest
from pathlib import Path

import pytest
import torch

from assay import Kind, Options
from assay.backends.batched import BatchedBackend
from assay.model.errors import CaseError
from assay.model.result import Result
from assay.protocol.messages import DynamicCall
from assay.sources.base import Context, SuiteOptions
from assay.sources.loading import LoadedFile, collect, list_tests

HEAD = """
import copy, functools, unittest, torch
from torch.testing._internal.common_utils import TestCase, instantiate_parametrized_tests, parametrize

def copy_tests(template, other, suffix, mark=lambda test: test):
    for name, value in vars(template).items():
        if name.startswith("test_"):
            @functools.wraps(value)
            def twin(self, value=value):
                return value(self)
            twin.__dict__ = copy.deepcopy(value.__dict__)
            setattr(other, f"{name}_{suffix}", mark(twin))

def compiling():
    return torch.stands_in
"""
_serial = itertools.count()


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(text, name=None, head=HEAD):
        path = tmp_path / (name or f"tests{next(_serial)}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(head + textwrap.dedent(text))
        return str(path)

    return write


def listing_of(file, device="cpu"):
    return collect(file, lambda: list_tests(file, device, SuiteOptions()))


def listed(file, device="cpu"):
    listing = listing_of(file, device)
    assert listing.failure is None, listing.failure.detail
    return {test.case_name: test for test in listing.tests}


class StandIn(BatchedBackend):
    """Its compiled code is the subject, with `compiling()` true."""

    def __init__(self):
        self.result, self.calls = Result(), []
        super().__init__(self, {})

    def send(self, event):
        self.calls += [event] if isinstance(event, DynamicCall) else []
        self.result.add(event)

    def compile(self, subject, options):
        self.options = options

        def call(*args, **kwargs):
            torch.stands_in = True
            try:
                return subject(*args, **kwargs)
            finally:
                torch.stands_in = False

        self.call = call
        return self

    def failed_guards(self):
        return []


@pytest.fixture
def run(write, monkeypatch):
    monkeypatch.setattr(torch, "stands_in", False, raising=False)

    def run(text, name="x", **options):
        backend = StandIn()
        test = LoadedFile(write(text), "cpu", SuiteOptions()).test(name, "float32")
        test.run(Context("cpu", 1, backend, Options(**options)))
        backend.found = [(each.kind.value, each.aspect and each.aspect.value) for each in backend.result.findings]
        return backend

    return run


def method(body, base="TestCase"):
    return f"class T({base}):\n    def test_x(self):\n" + textwrap.indent(textwrap.dedent(body), " " * 8)


def test_a_parametrized_template_is_listed_once_through_its_copies(write):
    file = write("""
        @instantiate_parametrized_tests
        class Template:
            @parametrize("n", [1, 2])
            def test_a(self, n): pass
            def test_b_dynamic_shapes(self): pass
        class Cpu(TestCase):
            device = "cpu"
        class Gpu(TestCase):
            device = "cuda"
        copy_tests(Template, Cpu, "cpu")
        copy_tests(Template, Gpu, "cuda")
    """)
    names = ["a_n_1", "a_n_2", "b_dynamic_shapes"]
    for device, owner in (("cpu", "Cpu"), ("cuda", "Gpu")):
        assert {n: t.qualified for n, t in listed(file, device).items()} == {n: f"{owner}.{n}" for n in names}


def test_subclasses_and_imported_classes_are_tests_and_a_mixin_is_none(write):
    write("class Far(unittest.TestCase):\n    def test_a(self): pass", "_far.py")
    file = write("""
        from _far import Far
        class Mixin:
            def test_a(self): pass
        class Base(Mixin, unittest.TestCase):
            @parametrize("n", [3])
            def test_b(self, n): pass
        class Variant(Base): pass
        Again = Variant
    """)
    tests = listed(file)
    assert sorted(tests) == ["Far.a", "Variant.a", "Variant.b_n_3", "a", "b_n_3"]
    far = tests["Far.a"]
    assert "def test_a" in Path(far.file).read_text().splitlines()[far.line - 1]
    assert Path(far.file).name == "_far.py"


def test_load_tests_decides(write):
    file = write("""
        class T(unittest.TestCase):
            def test_a(self): pass
            def test_b(self): pass
        def load_tests(loader, tests, pattern):
            return unittest.TestSuite([T("test_b")])
    """)
    assert list(listed(file)) == ["b"]


def test_a_model_with_a_test_step_is_no_test_class(write):
    file = write("""
        class Model(torch.nn.Module):
            def test_step(self): pass
        class Trainer:
            def test_step(self, batch): pass
        class Template:
            def test_a(self): self.common(torch.sin, (torch.ones(3),))
    """)
    assert list(listed(file)) == ["a"]


def test_a_file_that_compiles_and_has_no_test_fails_unless_it_is_a_helper(write):
    file = write("class Trainer:\n    def test_step(self, batch): return torch.compile(torch.sin)(batch)", "lone.py")
    assert "defines no test" in listing_of(file).failure.message
    write("import lone")
    assert listed(file) == {}


@pytest.mark.parametrize(
    ("common", "hides_wrong_values"), [("self, model, inputs, **rest", False), ("self, model, inputs, atol=0", True)]
)
def test_the_mark_of_a_copy_covers_only_what_its_class_would_check(write, common, hides_wrong_values):
    file = write(f"""
        class Template:
            def test_a(self): pass
        class Cpu(unittest.TestCase):
            device = "cpu"
            def common({common}): pass
            @unittest.expectedFailure
            def test_own(self): pass
        copy_tests(Template, Cpu, "cpu", unittest.expectedFailure)
    """)
    tests = listed(file)
    assert Kind.STATIC_LOOP in tests["a"].marked_xfail
    assert (Kind.MISMATCH in tests["a"].marked_xfail) == hides_wrong_values
    assert Kind.MISMATCH in tests["own"].marked_xfail


@pytest.mark.parametrize("package", ["my_own_package", "test"])
def test_relative_imports_work_even_in_a_package_whose_name_is_taken(write, package):
    for folder in (package, f"{package}/inner"):
        write("", f"{folder}/__init__.py", head="")
    write("N = 7", f"{package}/sizes.py", head="")
    file = write("from ..sizes import N\n" + method("pass").replace("test_x", "test_a"), f"{package}/inner/t.py")
    assert list(listed(file)) == ["a"]


def test_a_listing_names_what_the_import_looked_at(write, tmp_path):
    data = write("", "data.txt", head="")
    text = f"import os\nopen({data!r}).close()\nos.getenv('SIZES')\nos.path.exists({data + '.not'!r})\n"
    listing = listing_of(write(text + method("pass")))
    assert {data, data + ".not", str(tmp_path)} <= set(listing.depends)
    assert "SIZES" in listing.variables
    assert listing_of(write("import os\nos.system('true')\n" + method("pass"))).depends == []


def test_a_listing_names_the_modules_of_the_compiler_that_the_file_imports(write):
    from torch._inductor import config, lowering

    depends = listing_of(write("from torch._inductor import lowering\n" + method("pass"))).depends
    assert lowering.__file__ in depends and config.__file__ not in depends


def test_fixtures_run_in_unittests_order(run):
    backend = run("""
        steps = []
        def setUpModule(): steps.append("module")
        def tearDownModule(): assert steps == ["module", "class", "test", "clean-up"]; raise AssertionError("end")
        class T(unittest.TestCase):
            @classmethod
            def setUpClass(cls): steps.append("class")
            def test_x(self):
                self.addCleanup(steps.append, "clean-up")
                steps.append("test")
    """)
    assert [finding.message for finding in backend.result.findings] == [
        "the test's own assertion failed: AssertionError: end"
    ]


ASSERTION, ERROR, VALUES = ("mismatch", "assertion"), ("mismatch", "error"), ("mismatch", "values")
ONES = "(torch.ones(4),)"
EXPECTING = "with self.assertRaises(Exception):\n    "


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("for k in (1, 2, 3):\n    with self.subTest(k): self.assertEqual(k, 2)", [ASSERTION] * 2),
        ("with self.subTest(): self.skipTest('a part')\nself.fail()", [ASSERTION]),
        ("torch.testing.FileCheck().check('a').run('b')", [ASSERTION]),
        ("raise RuntimeError('Expected to find')", [("case-error", None)]),
        (f"self.common(lambda x: x + compiling(), {ONES})", [VALUES]),
        (f"self.common(lambda x: x[9] if compiling() else x, {ONES})", [("crash", None)]),
        (f"self.common(lambda x: x if compiling() else x[9], {ONES})", [("case-error", None)]),
        (f"{EXPECTING}self.common(lambda x: x if compiling() else x[9], {ONES})", [ERROR]),
        (f"{EXPECTING}self.common(lambda x: x[9], {ONES})", []),
        (f"{EXPECTING}self.common(lambda x: x[9] if compiling() else x, {ONES})", []),
        (f"{EXPECTING}self.common(lambda x: x + 1, {ONES})", [ASSERTION]),
        (f"self.common(lambda x: x + compiling(), {ONES}, assert_equal=lambda *_, **__: None)", []),
        (f"self.common(lambda x: x + 1, {ONES}, assert_equal=lambda test, *_, **__: test.fail())", [ASSERTION]),
        (f"self.common(lambda x: x.add_(compiling()) * 0, {ONES}, assert_equal=lambda *_, **__: None)", [ASSERTION]),
        (
            "self.common(lambda x: x * (1 + compiling()), (torch.ones(4, requires_grad=True),),"
            " assert_equal=False, check_gradient=True)",
            [VALUES],
        ),
    ],
)
def test_what_a_method_finds(run, body, found):
    assert run(method(body)).found == found


def test_a_plain_test_case_keeps_its_own_equality_but_takes_tensors(run):
    assert run(method("self.assertEqual((torch.ones(2), 1), (torch.ones(2), 1))", "unittest.TestCase")).found == []
    assert run(method("self.assertEqual(torch.ones(2), torch.zeros(2))", "unittest.TestCase")).found == [ASSERTION]
    assert run(method("self.assertEqual(1.0, 1.0 + 1e-12)", "unittest.TestCase")).found == [ASSERTION]
    assert run(method("self.assertEqual(1.0, 1.0 + 1e-12)", "object")).found == []


@pytest.mark.parametrize("base", ["object", "TestCase", "unittest.TestCase"])
@pytest.mark.parametrize("text", ["async def test_x(self): pass", "def test_x(self): yield"])
def test_a_body_that_never_ran_is_no_pass(run, base, text):
    with pytest.raises(CaseError, match="never ran"):
        run(f"class T({base}):\n    {text}")


def test_a_coroutine_that_unittest_awaits_is_run(run):
    assert run("class T(unittest.IsolatedAsyncioTestCase):\n    async def test_x(self): self.fail()").found == [
        ASSERTION
    ]


def test_a_skip_in_a_fixture_skips(run):
    with pytest.raises(unittest.SkipTest, match="not here"):
        run("def setUpModule(): raise unittest.SkipTest('not here')\n" + method("self.fail()"))


def test_each_call_is_reported_for_the_check_unless_the_run_is_static(run):
    text = method(f"self.common(torch.sin, {ONES})\nself.common(torch.cos, (torch.ones(2, 3),))")
    assert [call.size for call in run(text).calls] == ["4", "2x3"]
    static = run(text, static=True)
    assert (static.calls, static.options["dynamic"], static.result.sizes) == ([], False, ["4", "2x3"])
