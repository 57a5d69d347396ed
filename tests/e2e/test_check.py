import json
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "data" / "check"
DYNAMIC = DATA / "2.14.1" / "nonzero.py"
STATIC = DATA / "triton" / "reduction_static.py"


def test_shows_each_loop(assay):
    done = assay("check", "nonzero.py", cwd=DYNAMIC.parent)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "nonzero.py",
        "  cpp_fused_mul_0",
        "    line 45  data-dependent  ks0",
        "    line 48  static          2",
        "  dynamic",
        "  PyTorch's own check agrees",
    ]


def test_one_static_file_fails_the_call(assay):
    done = assay("check", DYNAMIC, STATIC)
    assert done.returncode == 1
    assert "not dynamic, static-loop" in done.stdout
    assert "PyTorch's own check disagrees: it passes this code" in done.stdout
    assert done.stdout.endswith("1 of 2 files are dynamic\n")


def test_says_where_pytorch_fails_dynamic_code(assay):
    done = assay("check", DATA / "2.14.1" / "gemm.py")
    assert done.returncode == 0
    assert "disagrees: it fails this code" in done.stdout


def test_json_has_one_object_a_file(assay):
    log = DATA / "2.6.0" / "two_graphs.log"
    first, second = map(json.loads, assay("check", "--json", log, STATIC).stdout.splitlines())
    assert first == {
        "file": str(log),
        "dynamic": True,
        "failure": None,
        "upstream_check": True,
        "kernels": [
            {"name": "cpp_fused_add_0", "graph": 1, "loops": [{"line": 37, "bound": "static", "expression": "19"}]},
            {"name": "cpp_fused_add_0", "graph": 2, "loops": [{"line": 130, "bound": "symbolic", "expression": "ks0"}]},
        ],
    }
    assert (second["dynamic"], second["failure"]) == (False, "static-loop")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_reads_a_file_saved_on_windows(assay, tmp_path, encoding):
    (tmp_path / DYNAMIC.name).write_bytes(("\ufeff" + DYNAMIC.read_text().replace("\n", "\r\n")).encode(encoding))
    clean = assay("check", DYNAMIC.name, cwd=DYNAMIC.parent)
    assert assay("check", DYNAMIC.name, cwd=tmp_path).stdout == clean.stdout


def test_reads_a_pipe(assay):
    assert assay("check", "/dev/stdin", input=DYNAMIC.read_text()).returncode == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "No such file"), (".", "Is a directory"), ("kernel.so", "is a binary file"), ("huge", "256 MiB")],
)
def test_a_bad_file_is_named_and_the_others_are_checked(assay, tmp_path, name, cause):
    (tmp_path / "kernel.so").write_bytes(b"\x7fELF\0\0")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(300 << 20)
    done = assay("check", name, DYNAMIC, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "  dynamic\n" in done.stdout


def test_needs_a_file(assay):
    done = assay("check")
    assert done.returncode == 2
    assert "FILE is required" in done.stderr


def test_code_cannot_act_on_the_terminal(assay):
    done = assay("check", "/dev/stdin", input='void kernel() { while (f("\x1b[2J")) {} }')
    assert 'f("' in done.stdout
    assert "\x1b" not in done.stdout
