"""The headers that emitted code and compiled autograd include, each compiled alone on each toolchain."""

from assay import header_probe

header_probe("header_c_shim", "torch/csrc/inductor/aoti_torch/c/shim.h")
header_probe("header_cpp_prefix", "torch/csrc/inductor/cpp_prefix.h")
header_probe("header_aoti_cpu", "torch/csrc/inductor/aoti_include/cpu.h")
header_probe("header_cpp_wrapper_cpu", "torch/csrc/inductor/cpp_wrapper/cpu.h", needs_python=True)
header_probe("header_compiled_autograd", "torch/csrc/dynamo/compiled_autograd.h")
