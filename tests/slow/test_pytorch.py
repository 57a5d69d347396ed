"""A fixed slice of PyTorch's own tests, which conda-forge's package of 2.6.0 carries."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HOME = Path(os.environ.get("ASSAY_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "assay")
CODEGEN = "test_torchinductor_codegen_dynamic_shapes.py"
# As unittest's loader counts them on a machine without a GPU.
COUNTS = {
    CODEGEN: 715,
    "test_torchinductor.py": 780,
    "test_torchinductor_dynamic_shapes.py": 776,
    "test_cpu_repro.py": 712,
}
SLICE = {
    "add_const_int": "pass",
    "dtypeview_float32_float32": "pass",
    "pad_view": "pass",
    "max_pool2d_with_indices_backward3": "pass",
    "arange1": "xfail",
    "single_elem": "xfail",
    "to_device": "skip",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    for record in HOME.glob("conda/torch-2.6.0/conda-meta/pytorch-2.6.0-*.json"):
        tests = Path(json.loads(record.read_text())["extracted_package_dir"], "info/test/test/inductor")
        if tests.is_dir():
            return shutil.copytree(tests, tmp_path_factory.mktemp("pytorch") / "inductor")
    pytest.skip("conda-forge's package of PyTorch 2.6.0 is not here; `ASSAY_TORCH=2.6.0 ./assay doctor` installs it")


def assay(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "ASSAY_PYTHON"}
    environment |= {"ASSAY_TORCH": "2.6.0", "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.run([ROOT / "assay", *arguments], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def verdicts(out, *arguments):
    assay("run", *arguments, "--out", out)
    return {r["case"]: r["verdict"] for r in map(json.loads, (out / "results.jsonl").read_text().splitlines())}


def test_the_files_share_a_run_and_list_what_unittest_lists(folder):
    assert {name: len(assay("list", folder / name).splitlines()) for name in COUNTS} == COUNTS
    names = Counter(line.split()[0] for line in assay("list", *(folder / name for name in COUNTS)).splitlines())
    assert len(names) == sum(COUNTS.values())
    assert {"CpuTests.bool", "DynamicShapesCodegenCpuTests.bool"} <= names.keys()


def test_a_slice_of_the_codegen_file_ends_as_under_pytorchs_runner(folder, tmp_path):
    (table := tmp_path / "table.txt").write_text(assay("import", folder / CODEGEN))
    names = " or ".join(f"test_{name}_dynamic_shapes" for name in SLICE)
    assert verdicts(tmp_path / "out", folder / CODEGEN, "-k", names, "--expectations", table) == SLICE


def test_a_slice_of_the_static_file_passes(folder, tmp_path):
    arguments = folder / "test_torchinductor.py", "--static", "--expectations", "none"
    found = verdicts(tmp_path / "out", *arguments, "-k", "test_arange1 or cpu_dense_transposed or test_kernel_names")
    assert found == dict.fromkeys(["arange1", "cpu_dense_transposed", "kernel_names"], "pass")
