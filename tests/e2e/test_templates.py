import csv

import pytest
from runs import CASES, Run

OUTCOMES = {
    "keywords": ("pass", []),
    "two_calls": ("pass", []),
    "wrong_beyond_its_shape": ("fail", ["mismatch"]),
    "one_shape_only": ("fail", ["static-loop"]),
    "writes_to_distinct_rows": ("pass", []),
    "gradient": ("fail", ["mismatch"]),
    "patched": ("pass", []),
    "flip_dim_0": ("pass", []),
    "flip_dim_1": ("pass", []),
    "own_assertion": ("pass", []),
    "marked": ("xfail", ["no-kernel"]),
}


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    return Run(assay, tmp_path_factory.mktemp("templates") / "out", CASES / "templates", "-j", 1)


def test_each_test_comes_once(run):
    assert sorted(result["case"] for result in run.results) == sorted(OUTCOMES)


@pytest.mark.parametrize("name", OUTCOMES)
def test_outcome(run, name):
    assert (run.one(name)["verdict"], run.one(name)["failures"]) == OUTCOMES[name]


def test_two_further_shapes_are_derived_for_each_call(run):
    assert run.one("keywords")["sizes"] == ["8x12", "13x17", "27x35"]
    assert len(run.one("two_calls")["sizes"]) == 6
    assert [finding["size"] for finding in run.one("wrong_beyond_its_shape")["findings"]] == ["21", "43"]


def test_it_says_when_none_could_be(run):
    assert run.one("one_shape_only")["notes"] == [
        "specialised to a constant: dimension 0 of input 0 (12)",
        "no further shape could be derived from 12",
    ]


def test_a_patched_setting_reaches_the_code_generator(run):
    assert "Vectorized" not in run.read(run.one("patched"), "graph0.py")


IDIOMS = CASES.with_name("templates")
EXPECTED = {row["test"]: row["outcome"] for row in csv.DictReader((IDIOMS / "expected.tsv").open(), delimiter="\t")}


@pytest.fixture(scope="module")
def idioms(assay, tmp_path_factory):
    """With a table, since what it expects is not run a second time."""
    failing = {name: kind for name, kind in EXPECTED.items() if kind not in ("pass", "skip", "case-error")}
    table = "".join(f"{name} xfail {kind}\n" for name, kind in failing.items())
    files = [IDIOMS / f"{name}.py" for name in ("copied", "dead_branch", "each_call", "idioms")]
    return Run(assay, tmp_path_factory.mktemp("idioms") / "out", *files, "-j", 1, table=table)


def test_each_idiom_has_its_outcome(idioms):
    assert {
        name: ",".join(idioms.one(name)["failures"]) or idioms.one(name)["verdict"] for name in EXPECTED
    } == EXPECTED
    assert idioms.one("first_call_has_no_kernel")["upstream_check"] is False


def test_the_mark_of_a_copy_hides_no_wrong_value_and_its_location_is_the_template(idioms):
    result = idioms.one("tabled_and_wrong")
    assert result["verdict"] == "wrong-failure"
    assert (result["file"], result["line"]) == (str(IDIOMS / "_template.py"), 7)
    assert "copied.py" in result["rerun"]


SHARED = """
import os, torch
from torch._inductor import config

def count(graph):
    with open(__file__ + ".log", "a") as log:
        log.write("graph ")

@torch.library.custom_op("test::fragile", mutates_args=())
def fragile(x: torch.Tensor) -> torch.Tensor:
    return os.abort() if len(x) % 8 else x.clone()

fragile.register_fake(torch.empty_like)

class Template:
    @config.patch(post_grad_custom_post_pass=count)
    def test_twice(self):
        self.common(torch.sin, (torch.randn(8),))
        self.common(lambda x: x + torch.compiler.is_compiling(), (torch.randn(9),))

    def test_kernel_raises(self):
        with self.assertRaises(RuntimeError):
            self.common(lambda x, at: x[at + 9 * torch.compiler.is_compiling()], (torch.randn(4), torch.tensor([1, 2])))

    def test_own_compile(self):
        self.assertEqual(torch.compile(torch.sin)(torch.zeros(8)), torch.zeros(8))

    def test_eager_dies_elsewhere(self):
        self.common(lambda x: fragile(x) + 1, (torch.randn(8),))

    def test_half_of_two(self):
        self.common(lambda x: torch.nn.functional.avg_pool2d(x, 2) + 1, (torch.randn(3, 4, 2, 10),))
"""


def test_toolchains_share_the_code_of_a_method(assay, need, tmp_path):
    names = need("gcc"), need("clang")
    (file := tmp_path / "shared.py").write_text(SHARED)
    run = Run(assay, tmp_path / "out", file, "--toolchain", "gcc,clang", table="twice xfail mismatch")
    assert run.process.returncode == 0, run.process.stdout
    assert (tmp_path / "shared.py.log").read_text().split() == ["graph"] * 2
    for name in names:
        assert len(run.one("twice", toolchain=name)["sizes"]) == 6
        assert run.one("own_compile", toolchain=name)["reached"] == "ran"


def test_no_test_vanishes_in_silence(assay, tmp_path):
    (empty := tmp_path / "empty.py").write_text("SIZE = 3\n")
    (varying := tmp_path / "varying.py").write_text(
        "import os, torch\nfrom assay import case\n"
        "case(lambda n, dtype: (torch.ones(n),), name=os.environ['NAME'])(torch.sin)\n"
    )
    for name in ("first", "second"):
        assert assay("list", tmp_path, "-k", name, env={"NAME": name}).stdout.split()[0] == name
    (only := tmp_path / "only.jsonl").write_text(
        '{"case": "second", "dtype": "float32"}\n{"case": "gone", "dtype": "float32"}\n'
    )
    for arguments, cause in (((empty,), "no tests in"), (("--only", only), "gone [float32]")):
        process = assay("list", varying, *arguments, env={"NAME": "second"})
        assert (process.returncode, cause in process.stderr) == (2, True)
