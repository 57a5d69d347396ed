"""Faults of Inductor's command line for clang. Each would fail whole classes of kernels, and so hide all else."""

import contextlib
import shlex
from collections.abc import Collection, Iterator
from enum import Enum
from pathlib import Path

from assay.pytorch.patches import Patches, private

_BUILDER = "torch._inductor.cpp_builder"


class Correction(Enum):
    """Each value names the bundled test that goes without it."""

    FLAGS = "command_line_flags"
    """PyTorch 2.6 finds "g++" in "clang++", and so gives clang a flag that makes it refuse every kernel."""
    OPENMP = "command_line_openmp"
    """clang's threads are libomp's. Asked of libgomp, as Inductor links it, each has the number 0."""
    PRECOMPILING = "command_line_precompiling"
    """It lacks -c, so a clang whose own settings add linker flags tries to link the header."""


def tell_clang_from_gcc(patches: Patches) -> None:
    is_gcc, is_clang = (private(f"{_BUILDER}:{name}") for name in ("_is_gcc", "_is_clang"))

    def is_truly_gcc(compiler: str) -> bool:
        return bool(is_gcc(compiler) and not is_clang(compiler))

    vars(is_truly_gcc)["uncorrected"] = is_gcc
    patches.replace(_BUILDER, "_is_gcc", is_truly_gcc)


def corrected(command: str, corrections: Collection[Correction] = tuple(Correction)) -> str:
    """A command of Inductor's own builder. harness/compile/recipe.cpp does the same for assay's batches."""
    words = shlex.split(command)
    if not private(f"{_BUILDER}:_is_clang")(words[0]):
        return command
    if Correction.OPENMP in corrections:
        words = [word for word in words if word != "-lgomp"]
    if Correction.PRECOMPILING in corrections and "c++-header" in words:
        words.append("-c")
    return shlex.join(words)


def command_without(correction: Correction, source: Path) -> tuple[list[str], Path] | None:
    """Inductor's command for a source, with all corrections but one, and its output. None if it has no such command."""
    builder = private(_BUILDER)
    precompiles = correction is Correction.PRECOMPILING
    if precompiles and not hasattr(builder.CppOptions, "get_precompiling"):
        return None
    with _taking_clang_for_gcc() if correction is Correction.FLAGS else contextlib.nullcontext():
        options = builder.CppTorchOptions(**({"precompiling": True} if precompiles else {}))
        build = builder.CppBuilder(source.stem, str(source), options, str(source.parent))
    command = corrected(build.get_command_line(), set(Correction) - {correction})
    return shlex.split(command), Path(build.get_target_file_path())


@contextlib.contextmanager
def _taking_clang_for_gcc() -> Iterator[None]:
    is_gcc = private(f"{_BUILDER}:_is_gcc")
    with Patches() as patches:
        patches.replace(_BUILDER, "_is_gcc", getattr(is_gcc, "uncorrected", is_gcc))
        yield
