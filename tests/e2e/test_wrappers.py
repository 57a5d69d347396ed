import pytest
from runs import CASES, Run

PLANTED = """
wrong_operator    cpp  xfail mismatch       # planted
syntax_error      cpp  xfail compile-error  # planted
undefined_symbol  cpp  xfail link-error     # planted
unrolled          aoti xfail no-loop,recompiles  # a tensor for each element
"""


def run_with(assay, folder, wrapper, keywords, *more, **env):
    files = CASES / "wrapped.py", CASES / "planted.py"
    env = {"AOT_INDUCTOR_COMPILE_WRAPPER_OPT_LEVEL": "O0", **env}  # Quicker to build.
    return Run(assay, folder / "out", *files, "--wrapper", wrapper, "-k", keywords, *more, table=PLANTED, env=env)


@pytest.fixture(scope="module")
def cpp(assay, tmp_path_factory):
    return run_with(assay, tmp_path_factory.mktemp("cpp"), "cpp", "wrong_operator or syntax_error or undefined_symbol")


@pytest.fixture(scope="module")
def aoti(assay, tmp_path_factory):
    return run_with(assay, tmp_path_factory.mktemp("aoti"), "aoti", "wrapped.py")


def test_the_cpp_wrapper_runs_a_case_and_its_build_is_outside_the_timeout(assay, tmp_path):
    run = run_with(assay, tmp_path, "cpp", "fused_and_external", "--timeout", 20, SLOW_BUILD="21")
    result = run.one("fused_and_external", wrapper="cpp", verdict="pass")
    assert result["sizes"] == ["n=19", "n=37", "n=130"]
    assert "inductor_entry_impl" in run.read(result, "graph0.py")
    assert "-cpp-" in result["folder"] and "--wrapper cpp" in result["rerun"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("wrong_operator", "mismatch"), ("syntax_error", "compile-error"), ("undefined_symbol", "link-error")],
)
def test_a_planted_fault_has_its_kind_and_the_wrapper_is_a_tag(cpp, name, kind):
    assert cpp.one(name, verdict="xfail")["failures"] == [kind]


def test_one_library_serves_every_size(aoti):
    result = aoti.one("fused_and_external", wrapper="aoti", verdict="pass")
    assert result["sizes"] == ["n=19", "n=37", "n=130"]
    assert result["code"] == ["graph0.py"]
    assert "AOTInductorModel" in aoti.read(result, "graph0.py")


def test_a_library_is_not_given_sizes_that_it_was_not_made_for(aoti):
    result = aoti.one("unrolled", verdict="xfail")
    assert result["sizes"] == ["n=3", "n=4"] and len(result["code"]) == 2


def test_a_wrong_name_is_refused(assay):
    process = assay("run", "--wrapper", "aot")
    assert process.returncode == 2 and "did you mean aoti?" in process.stderr
