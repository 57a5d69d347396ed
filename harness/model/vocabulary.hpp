#pragma once

#include <string>
#include <string_view>

#include "harness/base/named_enum.hpp"

// The words that options, tables and results share. A new one is added here alone.
namespace assay {

inline const Words devices{"cpu", "cuda", "xpu"};
inline const Words compilers{"gcc", "clang", "msvc", "triton"};
inline const Words vector_isas{"scalar", "avx2", "avx512", "amx", "neon", "sve", "vsx", "zvector"};
inline const Words platforms{"linux", "windows", "aarch64", "rocm",  "asan",
                             "ubsan", "tsan",    "stress",  "static"};
inline const Words wrappers{"python", "cpp", "aoti"};
inline const Words dtypes{
    "bool",        "uint8",           "uint16",        "uint32",     "uint64",        "int8",
    "int16",       "int32",           "int64",         "float16",    "bfloat16",      "float32",
    "float64",     "complex32",       "complex64",     "complex128", "float8_e4m3fn", "float8_e4m3fnuz",
    "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"};

/// What calls a graph's kernels: Inductor's Python wrapper, its C++ wrapper, or an AOTInductor library.
enum class Wrapper { python, cpp, aoti };
inline const Words& spellings(Wrapper) { return wrappers; }

/// The name that PyTorch's suite and CTest give to a case on a device.
inline std::string test_name(std::string_view case_name, std::string_view device) {
  return "test_" + std::string(case_name) + "_dynamic_shapes_" + std::string(device);
}

}  // namespace assay
