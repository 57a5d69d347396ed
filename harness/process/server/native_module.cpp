// What the Python package calls in the host; harness/python/assay_native.pyi has the contracts.
#include <dlfcn.h>
#include <link.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <bit>
#include <set>

#include "harness/compare/differences.hpp"
#include "harness/process/server/cache_calls.hpp"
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

std::vector<py::bytes> loaded_libraries() {
  std::vector<std::string> names;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &names);
  return {names.begin(), names.end()};
}

/// Python audits each call of id(), so a hook that was written in Python would slow the compiler down.
void watch_audit_events(std::set<std::string, std::less<>> names, py::function on_event) {
  using Listener = std::pair<std::set<std::string, std::less<>>, py::function>;
  const auto hook = [](const char* event, PyObject* arguments, void* data) {
    const auto& [wanted, listen] = *static_cast<const Listener*>(data);
    if (!wanted.contains(std::string_view(event))) return 0;
    const auto answer =
        py::reinterpret_steal<py::object>(PyObject_CallFunction(listen.ptr(), "sO", event, arguments));
    return answer ? 0 : -1;
  };
  // A hook cannot be removed, so its listener is never freed.
  auto listener = std::make_unique<Listener>(std::move(names), std::move(on_event));
  if (PySys_AddAuditHook(hook, listener.release()) != 0) throw py::error_already_set();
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
  module.def("loaded_libraries", loaded_libraries);
  define_cache_calls(module);
  module.def("watch_audit_events", watch_audit_events);
  module.def("measure_excess", [](uintptr_t actual, uintptr_t expected, uintptr_t slack, uintptr_t excess,
                                  size_t count, double rtol, double atol, double share, double floor) {
    return measure_excess(doubles_at(actual, count), doubles_at(expected, count), {rtol, atol, share, floor},
                          doubles_at(excess, count), doubles_at(slack, slack == 0 ? 0 : count));
  });
  module.def("draw_differences", [](uintptr_t differs, size_t count, int64_t columns) {
    return draw_differences({std::bit_cast<const uint8_t*>(differs), count}, columns);
  });
}
