"""What Inductor emits for, and the flags that it would give a compiler."""

import contextlib
import functools
import inspect
import shlex
import types
from collections.abc import Iterator
from typing import Any

from assay.pytorch.patches import Patches, moved, private

_BUILDER = "torch._inductor.cpp_builder"
_CODEGEN = "torch._inductor.codegen"
_PRINTERS = "torch.utils._sympy.printers"
_ISA = "torch._inductor.cpu_vec_isa"
_ISA_CLASSES = {"VecAMX": "amx", "VecAVX512": "avx512", "VecAVX2": "avx2", "VecNEON": "neon", "VecSVE": "sve"}
_ISA_CLASSES |= {"VecVSX": "vsx", "VecZVECTOR": "zvector"}


def picked_isa() -> str:
    name = type(private(f"{_ISA}:pick_vec_isa")()).__name__
    return next((isa for prefix, isa in _ISA_CLASSES.items() if name.startswith(prefix)), "scalar")


@contextlib.contextmanager
def aimed_at(compiler: str, isa: str = "", system: str = "") -> Iterator[None]:
    """Has Inductor emit for that compiler, and for that vector ISA and system if they are given."""
    builder = private(_BUILDER)
    # Windows gets the code that Inductor emits for its default compiler there, which is MSVC.
    windows = system == "windows"
    answers = {
        "get_cpp_compiler": lambda *_args, **_kwargs: compiler,
        "is_gcc": lambda: not windows and private(f"{_BUILDER}:_is_gcc")(compiler),
        "is_clang": lambda: not windows and private(f"{_BUILDER}:_is_clang")(compiler),
        "is_msvc_cl": lambda: windows,
    }
    with Patches() as patches:
        for question, answer in answers.items():
            private(f"{_BUILDER}:{question}")
            patches.set(builder, question, answer)
        if isa:
            chosen = [private(f"{_ISA}:{name}")() for name, known in _ISA_CLASSES.items() if known == isa]
            patches.set(private(_ISA), "valid_vec_isa_list", lambda: chosen)
            patches.set_variable("ATEN_CPU_CAPABILITY", None)
        if windows:
            _emit_for_windows(patches)
        yield


def _emit_for_windows(patches: Patches) -> None:
    """Only the code generator may believe it: the rest of PyTorch has to go on working on this machine."""
    cpp = private(f"{_CODEGEN}.cpp")
    private(f"{_CODEGEN}.cpp:_IS_WINDOWS")
    for module in (cpp, private(f"{_CODEGEN}.cpp_utils"), private(f"{_CODEGEN}.cpp_micro_gemm")):
        patches.set(module, "_IS_WINDOWS", True)
    uncached = inspect.unwrap(private(f"{_CODEGEN}.cpp:get_export_declaration"))
    patches.set(cpp, "get_export_declaration", uncached)
    # The printer picks the suffix of integer literals by the platform, as `long` has 32 bits there.
    on_windows = types.SimpleNamespace(**{**vars(private(f"{_PRINTERS}:sys")), "platform": "win32"})
    patches.set(private(_PRINTERS), "sys", on_windows)


def kernel_flags(compiler: str) -> list[str]:
    """Inductor's command line for a kernel under the current settings, less the compiler and the files."""
    isa = private(f"{_ISA}:pick_vec_isa")()
    config = private("torch._inductor.config")
    settings = [getattr(config, name) for name in config._config if name.startswith(("cpp.", "aot_inductor.debug"))]
    return _ask_builder(compiler, isa, repr(settings))


def forget_flags() -> None:
    _ask_builder.cache_clear()


@functools.cache
def _ask_builder(compiler: str, isa: Any, _settings: str) -> list[str]:
    with aimed_at(compiler):
        cache = private("torch._inductor.codecache:CppPythonBindingsCodeCache")
        options = private(f"{_BUILDER}:CppTorchDeviceOptions")(
            **cache.cpp_compile_command_flags, device_type="cpu", vec_isa=isa
        )
        builder = private(f"{_BUILDER}:CppBuilder")(name="kernel", sources="kernel.cpp", BuildOption=options)
        words = shlex.split(builder.get_command_line())
    if "-o" not in words or "kernel.cpp" not in words:
        raise moved("CppBuilder.get_command_line", "it names no source or no output")
    output = words.index("-o")
    return words[words.index("kernel.cpp") + 1 : output] + words[output + 2 :]
