import subprocess

import pytest
from runs import CASES, Run

KINDS = {
    "sound_first": [],
    "constant_bound": ["static-loop"],
    "one_short": ["mismatch", "unsafe"],
    "wrong_operator": ["mismatch"],
    "sound_between": [],
    "syntax_error": ["compile-error"],
    "undefined_symbol": ["link-error"],
    "aborts": ["crash"],
    "endless_loop": ["timeout"],
    "constant_and_short": ["static-loop", "mismatch", "unsafe"],
    "throws": ["crash"],
    "last_size_only": ["mismatch"],
    "sound_last": [],
}

TABLE = """
constant_bound      cpu xfail static-loop    # planted
constant_and_short  cpu xfail static-loop    # planted, but wrong too
sound_last          cpu xfail mismatch       # stale
one_short           cpu xfail mismatch,unsafe  # planted
syntax_error        cpu xfail compile-error  # planted
undefined_symbol    cpu xfail link-error     # planted
aborts              cpu xfail crash          # planted
throws              cpu xfail crash          # planted
endless_loop        cpu xfail timeout        # planted
endless_loop  cpu clang skip                 # once is enough
last_size_only      cpu xfail mismatch       # planted
"""


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    out = tmp_path_factory.mktemp("planted") / "out"
    return Run(assay, out, CASES / "planted.py", "--toolchain", "gcc,clang", "--timeout", 10, "-j", 1, table=TABLE)


@pytest.mark.parametrize("name", KINDS)
def test_each_fault_comes_out_as_its_own_kind_on_its_own_test(run, name):
    assert run.one(name, compiler="gcc")["failures"] == KINDS[name]
    assert run.one(name, compiler="clang")["failures"] == ([] if name == "endless_loop" else KINDS[name])


def test_a_fault_of_one_toolchain_stays_there(run):
    assert run.one("clang_only", compiler="gcc")["failures"] == []
    assert run.one("clang_only", compiler="clang")["failures"] == ["compile-error"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("sound_first", "pass"),
        ("constant_bound", "xfail"),
        ("constant_and_short", "wrong-failure"),
        ("sound_last", "xpass"),
        ("wrong_operator", "fail"),
    ],
)
def test_verdicts(run, name, verdict):
    assert run.one(name, compiler="gcc")["verdict"] == verdict
    assert run.process.returncode == 1


def test_a_skipped_test_has_its_reason(run):
    result = run.one("endless_loop", compiler="clang")
    assert (result["verdict"], result["skip_reason"]) == ("skip", "once is enough")


def test_only_unexpected_results_are_rerun(run):
    assert run.one("wrong_operator", compiler="gcc")["attempts"] == [["mismatch"], ["mismatch"]]
    assert "attempts" not in run.one("one_short", compiler="gcc")


def test_a_mismatch_names_the_size_the_count_and_the_element(run):
    findings = [f for f in run.one("one_short", compiler="gcc")["findings"] if f["kind"] == "mismatch"]
    assert [(f["size"], f["mismatch"]["count"], f["mismatch"]["worst"][0]["index"]) for f in findings] == [
        (f"n={n}", 1, [n - 1]) for n in (19, 37, 130)
    ]
    assert [f["size"] for f in run.one("last_size_only", compiler="gcc")["findings"]] == ["n=130"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_compile_error_points_at_its_line_and_its_script_shows_it(run, compiler):
    result = run.one("syntax_error", compiler=compiler)
    (finding,) = result["findings"]
    assert "int broken" in run.read(result, finding["file"]).splitlines()[finding["line"] - 1]
    script = run.out / result["folder"] / f"compile-{result['toolchain']}.sh"
    assert "int broken" in subprocess.run([script], capture_output=True, text=True).stderr


def test_results_say_how_far_the_toolchain_went(run):
    reached = [run.one(name, compiler="gcc")["reached"] for name in ("syntax_error", "undefined_symbol", "sound_first")]
    assert reached == ["emitted", "compiled", "ran"]
    assert "defined_nowhere" in run.one("undefined_symbol", compiler="gcc")["findings"][0]["message"]


def test_loops_are_kept_with_their_lines(run):
    for name, kind in (("constant_bound", "static"), ("sound_first", "symbolic")):
        result = run.one(name, compiler="gcc")
        loop = result["loops"][0]
        assert loop["class"] == kind
        assert "for(" in run.read(result, loop["file"]).splitlines()[loop["line"] - 1]
        assert result["upstream_check"] == (kind == "symbolic")


def test_the_summary_leads_with_wrong_values_and_gives_the_rerun_command(run):
    summary = run.process.stdout.partition(" unexpected:\n")[2]
    assert summary.index("wrong_operator") < summary.index("sound_last")
    assert run.one("wrong_operator", compiler="gcc")["rerun"] in summary
