"""The toolchain matrix. A test whose toolchain is not installed is a skip that says what it needs."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from runs import CASES, SIMPLE, Run

SLICE = ["gcc", "clang", "clang-asan", "mingw", "aarch64"]

# Each planted fault, and the toolchains that alone may see it. Expected failures are not rerun.
TABLE = """
reads_past_the_tail  asan           xfail sanitizer
narrow_long          windows gcc    xfail mismatch
eight_lanes          neon           xfail mismatch
signed_overflow      ubsan          xfail sanitizer
racing_threads       tsan           xfail sanitizer
refused_by_msvc      windows clang  xfail compile-error
undefined_symbol                    xfail link-error
aborts                              xfail crash
wrong_everywhere                    xfail mismatch
"""


@pytest.fixture(scope="module")
def planted(assay, listed, need, tmp_path_factory):
    """The run of the planted faults that holds a toolchain, and that toolchain's results by case."""

    @functools.cache
    def run(presets, keywords):
        names = ",".join(name for name in presets if "absent" not in listed[name] and "lacks" not in listed[name])
        out = tmp_path_factory.mktemp("planted") / "out"
        # The proofs would find the stray read under every toolchain.
        options = "--toolchain", names, "-k", keywords, "-j", 1, "--no-prove"
        return Run(assay, out, CASES / "portability.py", *options, table=TABLE)

    def on(preset):
        name = need(preset)
        if preset in SLICE:
            found = run(tuple(SLICE), "not (overflow or racing or msvc)")
        else:
            found = run(("gcc-ubsan", "clang-tsan", "clang-cl"), "overflow or racing or msvc or ok_ or wrong_")
        return found, {result["case"]: result for result in found.results if result["toolchain"] == name}

    return on


def blamed_line(run, result):
    finding = result["findings"][0]
    return run.read(result, finding["file"]).splitlines()[finding["line"] - 1]


def presets(tmp_path, text):
    (tmp_path / "toolchains.toml").write_text(text)
    return {"ASSAY_TOOLCHAINS": str(tmp_path / "toolchains.toml")}


@pytest.fixture
def simple(tmp_path):
    (tmp_path / "simple.py").write_text(SIMPLE)
    return tmp_path / "simple.py", "-k", "twice"


@pytest.mark.parametrize("preset", SLICE)
def test_each_planted_fault_is_seen_by_its_toolchain_alone(planted, preset):
    _, results = planted(preset)
    seen = {case: results[case]["failures"] for case in ("reads_past_the_tail", "narrow_long", "eight_lanes")}
    assert seen == {
        "reads_past_the_tail": ["sanitizer"] * (preset == "clang-asan"),
        "narrow_long": ["mismatch"] * (preset == "mingw"),
        "eight_lanes": ["mismatch"] * (preset == "aarch64"),
    }


@pytest.mark.parametrize("preset", [*SLICE, "gcc-ubsan", "clang-tsan"])
def test_correct_kernels_run_and_pass(planted, preset):
    run, results = planted(preset)
    for case in ("ok_parallel_backward", "ok_views_and_mutation", "ok_raises"):
        assert (results[case]["failures"], results[case]["reached"]) == ([], "ran")
        assert len(results[case]["sizes"]) == 3
    assert "#pragma omp parallel" in run.read(results["ok_parallel_backward"], "graph0.py")
    assert results["wrong_everywhere"]["failures"] == ["mismatch"]


@pytest.mark.parametrize("preset", SLICE)
def test_the_link_audit_names_the_symbol_and_its_user(planted, preset):
    result = planted(preset)[1]["undefined_symbol"]
    assert (result["failures"], result["reached"]) == (["link-error"], "compiled")
    assert result["findings"][0]["message"] == "undefined symbol defined_nowhere, used in kernel"


@pytest.mark.parametrize("preset", SLICE)
def test_a_kernel_that_dies_is_a_crash(planted, preset):
    assert planted(preset)[1]["aborts"]["failures"] == ["crash"]


@pytest.mark.parametrize("preset", SLICE)
def test_a_gap_in_a_stand_in_is_no_fault_of_pytorchs(planted, preset):
    result = planted(preset)[1]["needs_libtorch"]
    if preset in ("mingw", "aarch64"):
        assert result["verdict"] == "skip"
        assert "stand-in" in result["skip_reason"]
        assert "aoti_torch_dtype_float32" in result["skip_reason"]
    else:
        assert result["verdict"] == "pass"


@pytest.mark.parametrize(
    ("preset", "case", "message", "code"),
    [
        ("clang-asan", "reads_past_the_tail", "heap-buffer-overflow (READ", "loadu(in_ptr0"),
        ("gcc-ubsan", "signed_overflow", "signed integer overflow", "most + 1"),
        ("clang-tsan", "racing_threads", "data race", "shared + 1"),
        ("clang-cl", "refused_by_msvc", "planted for MSVC", "#error"),
    ],
)
def test_a_finding_names_the_line(planted, preset, case, message, code):
    run, results = planted(preset)
    assert results[case]["verdict"] == "xfail"
    assert message in results[case]["findings"][0]["message"]
    assert code in blamed_line(run, results[case])
    assert [result["toolchain"] for result in run.all(case) if result["failures"]] == [results[case]["toolchain"]]


def test_windows_gets_the_code_that_inductor_emits_there(planted):
    run, results = planted("mingw")
    code = run.read(results["ok_parallel_backward"], "graph0.py")
    assert "__declspec(dllexport)" in code
    assert re.search(r"\dLL\b", code)
    assert not re.search(r"\dL\b", code)


def test_compiled_only_never_reads_as_ran(planted):
    run, results = planted("clang-cl")
    assert (results["ok_raises"]["verdict"], results["ok_raises"]["reached"]) == ("pass", "compiled")
    assert not results["ok_raises"].get("sizes")
    assert "compiled only, and not run" in run.process.stdout
    assert results["wrong_everywhere"]["skip_reason"] == "compiled only, so the expected mismatch cannot show"


def test_a_shim_function_that_is_not_exported_fails_to_link(assay, need, tmp_path):
    """pytorch#139954."""
    need("mingw")
    copy = tmp_path / "include/torch/csrc/inductor/aoti_torch/c/shim.h"
    env = presets(tmp_path, '[copied]\nbase = "mingw"\nisa = "scalar"\nflags = ["-I{here}/include"]')
    run = Run(assay, tmp_path / "with", CASES / "exports.py", "--toolchain", "mingw")
    assert (run.one("device_assert")["failures"], run.one("device_assert")["reached"]) == ([], "ran")

    folders = [flag[2:] for flag in run.info["toolchains"][0]["flags"] if flag.startswith("-I")]
    originals = (Path(folder, copy.relative_to(tmp_path / "include")) for folder in folders)
    header = next(path for path in originals if path.exists()).read_text()
    copy.parent.mkdir(parents=True)
    copy.write_text(header.replace("AOTI_TORCH_EXPORT void aoti_torch_check(", "void aoti_torch_check("))
    assert copy.read_text() != header
    arguments = "--toolchain", "copied", "--cache-dir", tmp_path / "cache"
    run = Run(assay, tmp_path / "without", CASES / "exports.py", *arguments, env=env, table="device_assert xfail")
    shutil.rmtree(tmp_path / "cache")
    (finding,) = run.one("device_assert")["findings"]
    assert finding["kind"] == "link-error"
    assert re.match(r"undefined symbol aoti_torch_check, used in kernel\S*omp.*dllexport", finding["message"])
    assert "undefined reference to `aoti_torch_check'" in finding["detail"]


def test_header_probes_are_tests_like_any_other(assay, need, tmp_path):
    need("clang")
    (tmp_path / "include").mkdir()
    (tmp_path / "include/planted.h").write_text("#ifdef __clang__\n#error planted for clang\n#endif\n")
    (tmp_path / "include/fine.h").write_text("")
    # Each folder on Inductor's include path may hold the header, so one of them leads to ours.
    path = "../" * 20 + str(tmp_path / "include")
    (tmp_path / "probes.py").write_text(
        "from assay import header_probe\n"
        f"header_probe('planted', '{path}/planted.h')\n"
        f"header_probe('fine', '{path}/fine.h')\n"
        "header_probe('gone', 'torch/no_such_header.h')\n"
    )

    def verdicts():
        table = "planted clang xfail compile-error"
        run = Run(assay, tmp_path / "out", tmp_path / "probes.py", "--toolchain", "gcc,clang", table=table)
        assert run.one("planted", verdict="pass")["reached"] == "compiled"
        return {(result["case"], result["toolchain"].split("-")[0]): result["verdict"] for result in run.results}

    first = verdicts()
    assert [first["planted", "clang"], first["fine", "gcc"], first["gone", "gcc"]] == ["xfail", "pass", "skip"]
    (tmp_path / "include/fine.h").write_text("int broken = ;\n")
    assert verdicts()["fine", "gcc"] == "fail"


def test_asan_names_the_store_of_a_real_overflow(assay, need, tmp_path):
    """pytorch#196681."""
    need("clang-asan")
    arguments = CASES.parents[2] / "cases/regressions.py", "-k", "tiled_reduction_tail", "--toolchain", "clang-asan"
    run = Run(assay, tmp_path / "out", *arguments, table="tiled_reduction_tail xfail")
    result = run.one("tiled_reduction_tail")
    assert result["failures"] == ["sanitizer"]
    assert "heap-buffer-overflow (WRITE" in result["findings"][0]["message"]
    assert ".store(" in blamed_line(run, result)


def test_a_broken_launcher_is_one_error(assay, need, simple, tmp_path):
    need("aarch64")
    env = presets(tmp_path, '[aarch64]\nlauncher = ["false"]')
    process = assay("run", *simple, "--toolchain", "aarch64", "--out", tmp_path / "out", env=env)
    assert process.returncode == 2
    assert "fails on a probe kernel" in process.stderr


def test_the_compile_script_works_for_another_system(planted):
    run, results = planted("aarch64")
    result = results["eight_lanes"]
    subprocess.run([run.out / result["folder"] / f"compile-{result['toolchain']}.sh"], check=True)
    assert "--toolchain aarch64" in result["rerun"]


def test_an_absent_toolchain_is_an_error_by_name(assay, simple, tmp_path):
    env = presets(tmp_path, 'all = ["gcc", "ghost"]\n[ghost]\ncompiler = "no-such-c++"')
    assert re.search(r"^ghost +absent: needs no-such-c\+\+ on PATH$", assay("toolchains", env=env).stdout, re.M)
    process = assay("run", *simple, "--toolchain", "ghost", "--out", tmp_path / "out", env=env)
    assert (process.returncode, "no-such-c++" in process.stderr) == (2, True)


def test_all_warns_of_what_is_absent_and_an_isa_that_the_cpu_lacks_is_a_skip(assay, need, simple, tmp_path):
    env = presets(tmp_path, 'all = ["gcc", "ghost"]\n[ghost]\ncompiler = "no-such-c++"')
    name = need("gcc")
    run = Run(assay, tmp_path / "out", *simple, "--toolchain", f"all,{name},{name}-neon", env=env)
    assert "ghost is left out" in run.process.stderr
    assert {result["toolchain"]: result["verdict"] for result in run.results} == {name: "pass", f"{name}-neon": "skip"}
    assert run.one("add_one_twice", verdict="skip")["skip_reason"] == "this CPU lacks neon"


def test_asan_rules_out_a_gpu(assay, need, simple, tmp_path):
    need("clang-asan")
    process = assay("run", *simple, "--toolchain", "clang-asan", "--device", "cuda", "--out", tmp_path / "out")
    assert (process.returncode, "clang-asan" in process.stderr) == (2, True)


def test_setup_installs_once_and_then_finds_the_compiler(assay, need, tmp_path):
    version = need("gcc").removeprefix("gcc-")
    fake = tmp_path / "bin/micromamba"
    fake.parent.mkdir()
    fake.write_text(
        f'#!/bin/sh\necho "$@" >>"{tmp_path}/calls"\nwhile [ "$1" != --prefix ]; do shift; done\n'
        f'mkdir -p "$2/bin" && ln -s "{shutil.which("g++")}" "$2/bin/mine-c++"\n'
    )
    fake.chmod(0o755)
    env = presets(tmp_path, '[mine]\ncompiler = "mine-c++"\nconda = ["mine{=version}"]')
    env |= {"ASSAY_HOME": str(tmp_path / "home"), "PATH": f"{fake.parent}:/usr/bin:/bin"}
    for _ in range(2):
        process = assay("setup", f"mine-{version}", env=env)
        assert (process.returncode, f"is installed: mine-{version}" in process.stdout) == (0, True), process.stderr
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert call.endswith(f" mine={version}")
