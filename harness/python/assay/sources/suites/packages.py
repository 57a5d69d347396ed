"""Installs what a suite needs beyond PyTorch, into assay's own folder and never into the Python in use."""

import fcntl
import importlib
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from assay.model.errors import UserError


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    with_dependencies: bool = True
    module: str = ""
    """Where it differs from the name."""

    @property
    def requirement(self) -> str:
        return f"{self.name}=={self.version}"

    def folder(self, home: str) -> Path:
        return Path(home, "extras", sysconfig.get_config_var("SOABI"), f"{self.name}-{self.version}")


# timm's dependencies would bring a second PyTorch. But for Pillow, the rest of them come with transformers.
_MODELS = (
    Package("transformers", "5.27.1"),
    Package("timm", "1.0.32", with_dependencies=False),
    Package("pillow", "12.0.0", module="PIL"),
)
_NEEDS = {"opinfo": (Package("expecttest", "0.3.0"),), "models": _MODELS, "hub": _MODELS}
_NEEDS |= {"dask": (Package("distributed", "2026.11.0"),), "pytest": (Package("pytest", "9.1.1"),)}


def missing(suite: str, home: str) -> list[str]:
    return [package.requirement for package in _not_importable(suite) if not package.folder(home).is_dir()]


def folders(suite: str, home: str) -> list[str]:
    """Where `install` puts the packages that this Python lacks."""
    return [str(package.folder(home)) for package in _not_importable(suite)]


def install(suite: str, home: str) -> None:
    """Makes the suite's packages importable. What the Python already has, it keeps."""
    for package in _not_importable(suite):
        folder = package.folder(home)
        if not folder.is_dir():
            _download(package, folder)
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _not_importable(suite: str) -> list[Package]:
    return [package for package in _NEEDS[suite] if importlib.util.find_spec(package.module or package.name) is None]


def _download(package: Package, folder: Path) -> None:
    hint = f"Check that this Python has pip and can reach PyPI, or install {package.name} for it yourself."
    partial = folder.with_name(f"{folder.name}.partial")
    command = [sys.executable, "-m", "pip", "install", "--no-input", "--target", str(partial), package.requirement]
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(folder.parent / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
                command += [] if package.with_dependencies else ["--no-deps"]
                subprocess.run(command, check=True, capture_output=True, text=True)
                partial.rename(folder)
    except subprocess.CalledProcessError as error:
        last_words = error.stderr.strip().rpartition("\n")[2]
        raise UserError(f"cannot install {package.requirement}: {last_words}", hint) from error
    except OSError as error:
        raise UserError(
            f"cannot install {package.requirement}: {error}", "Set ASSAY_HOME to a writable folder."
        ) from error
