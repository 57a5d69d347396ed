// Opens every file that MinGW compiles. PyTorch's C shim chooses dllexport or dllimport only where
// __GNUC__ is undefined, as it is for MSVC, so the macro is hidden while that choice is made.
#pragma once

#include <stddef.h>
#include <stdint.h>

#if __has_include(<torch/csrc/inductor/aoti_torch/c/macros.h>)
#define ASSAY_EXPORT_MACROS <torch/csrc/inductor/aoti_torch/c/macros.h>
#else
// Older versions choose in the shim itself, whose own includes need the macro.
#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <c10/util/complex.h>
#define ASSAY_EXPORT_MACROS <torch/csrc/inductor/aoti_torch/c/shim.h>
#endif

#pragma push_macro("__GNUC__")
#undef __GNUC__
#include ASSAY_EXPORT_MACROS
#pragma pop_macro("__GNUC__")
