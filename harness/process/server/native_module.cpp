// What the Python package calls in the host; harness/python/assay_native.pyi has the contracts.
#include <dlfcn.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <bit>

#include "harness/compare/differences.hpp"
#include "harness/process/server/channel.hpp"
#include "harness/process/server/serving.hpp"

namespace assay {
namespace {

namespace py = pybind11;

std::span<double> doubles_at(uintptr_t address, size_t count) {
  return {std::bit_cast<double*>(address), count};
}

uintptr_t load_kernel(const std::string& library, const std::string& symbol) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : ::dlsym(handle, symbol.c_str());
  if (entry == nullptr) throw py::import_error(::dlerror());
  return std::bit_cast<uintptr_t>(entry);
}

void call_kernel(uintptr_t entry, const std::string& arguments) {
  // Copied, since a string's bytes need not be aligned.
  std::vector<int64_t> slots(arguments.size() / sizeof(int64_t));
  std::ranges::copy(arguments, reinterpret_cast<char*>(slots.data()));
  const char* error = std::bit_cast<const char* (*)(const void*)>(entry)(slots.data());
  if (error != nullptr) throw std::runtime_error(error);
}

}  // namespace
}  // namespace assay

PYBIND11_MODULE(assay_native, module) {
  using namespace assay;
  module.def("serve", serve);
  module.def("send", [](std::string_view message) { channel().send(message); });
  module.def("receive", receive_line);
  module.def("load_kernel", load_kernel);
  module.def("call_kernel", call_kernel);
  module.def("measure_excess", [](uintptr_t actual, uintptr_t expected, uintptr_t excess, size_t count,
                                  double rtol, double atol) {
    return measure_excess(doubles_at(actual, count), doubles_at(expected, count), {rtol, atol},
                          doubles_at(excess, count));
  });
  module.def("draw_differences", [](uintptr_t excess, size_t count, int64_t columns) {
    return draw_differences(doubles_at(excess, count), columns);
  });
}
