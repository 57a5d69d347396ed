// Follows the calls to functions that may keep their work for later calls. A test makes thousands of them, so
// this part of harness/python/assay/changes/tracer.py is native. harness/python/assay_native.pyi has the
// contract.
#pragma once

#include <pybind11/pybind11.h>

namespace assay {

/// Adds the class `CacheCalls`.
void define_cache_calls(pybind11::module_& module);

}  // namespace assay
