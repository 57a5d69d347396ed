"""What every installation must do, however it was made."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from runs import read_results

ROOT = Path(__file__).parent.parent.parent
CORE_BUILD = Path(os.environ["ASSAY_BINARY"]).parent.parent
HOST_BUILD = Path(os.environ.get("ASSAY_HOST", os.environ["ASSAY_BINARY"])).parent.parent

UNEXPECTED = """
import torch
from assay import case

@case(lambda n, dtype: (torch.randn(n),))
def only_a_view(x):
    return x[1:]
"""


def cmake_variable(build, name):
    lines = (build / "CMakeCache.txt").read_text().splitlines()
    return next(line.partition("=")[2] for line in lines if line.startswith(f"{name}:"))


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        self.as_installed = self.files()

    def files(self):
        return {path: path.lstat().st_mtime_ns for path in self.prefix.rglob("*")}

    def call(self, folder, *words, status=0, **variables):
        """Runs a program with the installation on PATH, and with nothing that the launcher has set."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("ASSAY_", "PYTHON"))}
        kept |= {name: os.environ[name] for name in os.environ.keys() & {"ASSAY_HOME"}}
        environment = {**kept, "PATH": f"{self.prefix / 'bin'}:{os.environ['PATH']}", **variables}
        process = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        assert process.returncode == status, process.stdout + process.stderr
        return process.stdout + process.stderr


class InstalledAssay:
    """A subclass's module has the fixture `installation`."""

    @pytest.fixture(autouse=True)
    def nothing_is_written_into_it(self, installation):
        yield
        assert installation.files() == installation.as_installed

    def test_from_an_empty_folder_it_runs_updates_and_reports(self, installation, tmp_path):
        (tmp_path / "mine.py").write_text(UNEXPECTED)
        bundled = installation.prefix / "share/assay/cases/creation.py"
        selection = ["mine.py", bundled, "-k", "only_a_view or test_empty1_dynamic_shapes_cpu"]
        installation.call(tmp_path, "assay", "run", *selection, status=1)
        verdicts = {result["case"]: result["verdict"] for result in read_results(tmp_path / "generated")}
        assert verdicts == {"only_a_view": "fail", "empty1": "xfail"}

        assert "+only_a_view" in installation.call(tmp_path, "assay", "update", "--dry-run")
        assert not (tmp_path / "expectations").exists()
        installed_table = installation.prefix / "share/assay/expectations/base.txt"
        refusal = installation.call(tmp_path, "assay", "lint", bundled, "--fix", status=2)
        assert f"{installed_table} belongs to assay's installation" in refusal
        installation.call(tmp_path, "assay", "update")
        assert "only_a_view" in (tmp_path / "expectations/base.txt").read_text()
        assert "Nothing to change" in installation.call(tmp_path, "assay", "update")
        assert "only_a_view" in installation.call(tmp_path, "assay", "export")

        shutil.rmtree(tmp_path / "generated/report")
        installation.call(tmp_path, "assay", "report")
        assert (tmp_path / "generated/report/index.html").exists()
        assert [line.split()[0] for line in installation.call(tmp_path, "assay", "list", ".").splitlines()] == [
            "only_a_view"
        ]

    def test_it_needs_nothing_of_the_checkout_or_its_build(self, installation, tmp_path):
        for program in ("assay", "assay-ctest"):
            libraries = installation.call(tmp_path, "ldd", installation.prefix / "bin" / program).splitlines()
            paths = [line.partition("=> ")[2] for line in libraries if "=> " in line]
            assert all(path.startswith((str(installation.prefix), "/lib", "/usr/lib")) for path in paths), paths
        assert "gcc" in installation.call(tmp_path, "assay", "toolchains")
        assert "ASSAY_TORCH is set" in installation.call(tmp_path, "assay", "doctor", status=2, ASSAY_TORCH="2.6.0")

    def test_another_cmake_project_registers_its_cases(self, installation, tmp_path):
        project = shutil.copytree(ROOT / "tests/data/project", tmp_path / "it's a pröject")
        installation.call(project, "assay", "init")
        (project / "cases/more.py").write_text(UNEXPECTED)
        tools = [f"-D{name}={cmake_variable(CORE_BUILD, name)}" for name in ("CMAKE_GENERATOR", "CMAKE_MAKE_PROGRAM")]
        installation.call(project, cmake_variable(CORE_BUILD, "CMAKE_COMMAND"), "-B", "build", *tools)
        ctest = cmake_variable(CORE_BUILD, "CMAKE_CTEST_COMMAND")
        output = installation.call(project, ctest, "--test-dir", "build", "-L", "cpu", status=8)
        assert "1 tests failed out of 4" in output
        assert "test_only_a_view_dynamic_shapes_cpu (Failed)" in output
        verdicts = {result["case"]: result["verdict"] for result in read_results(project / "build/kernels/generated")}
        assert verdicts == {"softmax_rows": "pass", "matrix_product": "xfail", "only_a_view": "fail"}
