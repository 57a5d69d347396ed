"""`pip install`, from a git URL and from a wheel, into a venv and a conda environment. Each builds the last commit."""

import shutil
import subprocess

import pytest
from installations import HOST_BUILD, ROOT, Installation, InstalledAssay, cmake_variable

URL = f"git+{ROOT.as_uri()}"
# The same place in each of pip's clones, so that a compiler cache serves the second build.
IN_THE_CLONE = "--config-settings=build-dir=.build/wheel"


def output_of(*words):
    process = subprocess.run(words, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def make_environment(folder):
    """A venv that sees the PyTorch under test, also where that is in a venv itself."""
    python = cmake_variable(HOST_BUILD, "Python_EXECUTABLE")
    output_of(python, "-m", "venv", "--system-site-packages", folder)
    packages = output_of(python, "-c", "import sysconfig; print(sysconfig.get_path('platlib'))")
    (next(folder.glob("lib/python*/site-packages")) / "pytorch.pth").write_text(packages)
    return folder / "bin/python"


@pytest.fixture(scope="module", params=["git", "wheel"])
def installation(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    python = make_environment(folder / "venv")
    if request.param == "git":
        output_of(python, "-m", "pip", "install", IN_THE_CLONE, URL)
    else:
        output_of(make_environment(folder / "gone"), "-m", "pip", "wheel", IN_THE_CLONE, "-w", folder, URL)
        shutil.rmtree(folder / "gone")
        output_of(python, "-m", "pip", "install", "--no-index", *folder.glob("assay-*.whl"))
    return Installation(folder / "venv")


class TestPipInstall(InstalledAssay):
    def test_it_tests_the_python_that_it_was_installed_for(self, installation, tmp_path):
        assert f"({installation.prefix}/bin/python" in installation.call(tmp_path, "assay", "doctor")

    def test_the_package_imports_and_is_typed(self, installation, tmp_path):
        installation.call(tmp_path, "assay", "init")
        installation.call(tmp_path, "python", "-B", "cases/example.py")
        (tmp_path / "wrong.py").write_text("from assay import case\ncase(lambda n, dtype: (), dynamic='yes')\n")
        mypy = [ROOT / "tests/tool", "mypy", "--python-executable", installation.prefix / "bin/python"]
        findings = subprocess.run([*mypy, "wrong.py"], cwd=tmp_path, capture_output=True, text=True).stdout
        assert 'Argument "dynamic" to "case" has incompatible type' in findings


def test_a_conda_environment_has_a_compiler_and_some_of_the_libraries(tmp_path):
    micromamba, prefix = shutil.which("micromamba") or pytest.skip("this needs micromamba"), tmp_path / "conda"
    packages = "python=3.13", "pytorch=2.14.1=cpu*", "numpy", "pip", "setuptools", "gxx=16"
    output_of(micromamba, "create", "--yes", "--override-channels", "-c", "conda-forge", "-p", prefix, *packages)
    inside = micromamba, "run", "-p", prefix, "env", "-u", "ASSAY_HOST"
    output_of(*inside, "pip", "install", IN_THE_CLONE, URL)
    assert "a probe kernel is emitted, compiles and runs" in output_of(*inside, "assay", "doctor")
