#include "harness/process/server/cache_calls.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace assay {

namespace {

namespace py = pybind11;

using NamePairs = std::vector<std::pair<py::object, py::object>>;

/// Where a function could keep something.
struct Stores {
  NamePairs places;     ///< a namespace, and a name in it
  NamePairs variables;  ///< a variable of the function, and an attribute of its value, `None` or `...`
};

/// Takes over a new reference. If that is null, so is the result, and the error is forgotten.
py::object object_or_null(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return py::reinterpret_steal<py::object>(result);
}

py::object variable_of([[maybe_unused]] PyFrameObject* frame, [[maybe_unused]] py::handle name) {
#if PY_VERSION_HEX >= 0x030C0000
  return object_or_null(PyFrame_GetVar(frame, name.ptr()));
#else
  return {};  // Such a Python has no sys.monitoring, so nothing asks.
#endif
}

/// A number that changes when one of the stores gets another value, or a table in it another size.
class Fingerprint {
 public:
  /// `frame` is null for the current one.
  Fingerprint(const Stores& stores, const py::tuple& tables, PyFrameObject* frame = nullptr)
      : tables_(tables) {
    for (const auto& [space, name] : stores.places) add_entry(space, name);
    for (const auto& [name, attribute] : stores.variables) {
      if (frame == nullptr) frame = PyEval_GetFrame();
      const py::object value = variable_of(frame, name);
      if (value && !attribute.is_none()) {
        add_attribute(value, attribute);
      } else {
        add_value(value);
      }
    }
  }

  uint64_t number() const { return number_; }

 private:
  void add_value(py::handle value) {
    const auto derives_from = [&](py::handle kind) {
      return PyType_IsSubtype(Py_TYPE(value.ptr()), std::bit_cast<PyTypeObject*>(kind.ptr())) != 0;
    };
    auto part = std::bit_cast<intptr_t>(value.ptr());
    if (value && std::any_of(tables_.begin(), tables_.end(), derives_from)) {
      part = PyObject_Size(value.ptr());
      if (part < 0) PyErr_Clear();
    }
    number_ = (number_ + static_cast<uint64_t>(part)) * 0x9E3779B97F4A7C15U;
  }

  void add_entry(py::handle space, py::handle name) {
    if (name.is(py::ellipsis())) {
      add_value(space);
    } else if (PyDict_Check(space.ptr())) {
      add_value(py::reinterpret_borrow<py::object>(PyDict_GetItem(space.ptr(), name.ptr())));
    } else {
      add_value(object_or_null(PyObject_GetItem(space.ptr(), name.ptr())));
    }
  }

  /// In the owner and in its classes. This runs no code of the owner's, as `getattr` might.
  void add_attribute(py::handle owner, py::handle name) {
    const bool is_class = PyType_Check(owner.ptr());
    if (!is_class) {
      if (const auto own = object_or_null(PyObject_GenericGetDict(owner.ptr(), nullptr)))
        add_entry(own, name);
    }
    const auto* kind = is_class ? std::bit_cast<PyTypeObject*>(owner.ptr()) : Py_TYPE(owner.ptr());
    for (const py::handle base : py::reinterpret_borrow<py::tuple>(kind->tp_mro)) {
      // A built-in class has none, and cannot be changed.
      if (PyObject* space = std::bit_cast<PyTypeObject*>(base.ptr())->tp_dict) add_entry(space, name);
    }
  }

  const py::tuple& tables_;
  uint64_t number_ = 0;
};

class CacheCalls {
 public:
  CacheCalls(py::list work, py::tuple tables, py::function on_kept)
      : work_(std::move(work)), tables_(std::move(tables)), on_kept_(std::move(on_kept)) {}

  void follow(const py::object& code, std::optional<std::pair<NamePairs, NamePairs>> stores,
              const py::object& running) {
    Function& function = function_of(code);
    function.is_followed = true;
    function.stores.reset();
    if (stores) function.stores = Stores{std::move(stores->first), std::move(stores->second)};
    if (!running.is_none() && is_in_test_) open(function, std::bit_cast<PyFrameObject*>(running.ptr()));
  }

  void spy_on(const py::object& code, py::object spy) { function_of(code).spy = std::move(spy); }

  void set_in_test(bool is_in_test) { is_in_test_ = is_in_test; }

  void forget_measured() {
    std::erase_if(open_, [](const Call& call) { return call.function->stores.has_value(); });
  }

  void on_start(std::span<PyObject* const> arguments) {
    const Function& function = functions_.at(arguments[0]);
    // Python may or may not report the start of the call that was running in `follow`.
    const auto is_open = [&](const Call& call) {
      return call.function == &function && call.frame != nullptr && call.frame == PyEval_GetFrame();
    };
    if (function.is_followed && is_in_test_ && (open_.empty() || !is_open(open_.back())))
      open(function, nullptr);
    if (function.spy) function.spy(py::handle(std::bit_cast<PyObject*>(PyEval_GetFrame())));
  }

  void on_end(std::span<PyObject* const> arguments) {
    // Other threads may have started their calls since.
    const auto last = std::find_if(open_.rbegin(), open_.rend(), [&](const Call& call) {
      return call.function->code.ptr() == arguments[0];
    });
    if (last == open_.rend()) return;
    const Call call = *last;
    open_.erase(std::next(last).base());
    if (work_.size() <= call.work_before) return;
    const std::optional<Stores>& stores = call.function->stores;
    if (!stores || Fingerprint(*stores, tables_).number() != call.before)
      on_kept_(call.function->code, call.work_before, py::handle(arguments[2]));
  }

 private:
  struct Function {
    py::object code;
    bool is_followed = false;
    std::optional<Stores> stores;  ///< Without them, it always keeps its work.
    py::object spy;
  };

  struct Call {
    const Function* function;
    const PyFrameObject* frame;  ///< mostly null, as a frame's object is costly
    uint64_t before;
    size_t work_before;
  };

  Function& function_of(const py::object& code) {
    Function& function = functions_[code.ptr()];
    function.code = code;
    return function;
  }

  void open(const Function& function, PyFrameObject* frame) {
    const uint64_t before = function.stores ? Fingerprint(*function.stores, tables_, frame).number() : 0;
    open_.push_back({&function, frame, before, work_.size()});
  }

  py::list work_;
  py::tuple tables_;
  py::function on_kept_;
  std::unordered_map<PyObject*, Function> functions_;
  std::vector<Call> open_;
  bool is_in_test_ = false;
};

/// A bound method, without pybind11's dispatch, which would cost more than the method.
template <void (CacheCalls::*Method)(std::span<PyObject* const>)>
py::object callback_of(CacheCalls& calls) {
  PyObject* (*const call)(PyObject*, PyObject* const*, Py_ssize_t) =
      [](PyObject* self, PyObject* const* arguments, Py_ssize_t count) -> PyObject* {
    try {
      (static_cast<CacheCalls*>(PyCapsule_GetPointer(self, nullptr))->*Method)(
          {arguments, arguments + count});
      Py_RETURN_NONE;
    } catch (py::error_already_set& error) {
      error.restore();
      return nullptr;
    }
  };
  static PyMethodDef definition{"callback", std::bit_cast<PyCFunction>(call), METH_FASTCALL, nullptr};
  return py::reinterpret_steal<py::object>(PyCFunction_New(&definition, py::capsule(&calls).ptr()));
}

}  // namespace

void define_cache_calls(py::module_& module) {
  // The callbacks may be called until the process ends, so the object is never freed.
  py::class_<CacheCalls, std::unique_ptr<CacheCalls, py::nodelete>>(module, "CacheCalls")
      .def(py::init<py::list, py::tuple, py::function>())
      .def("follow", &CacheCalls::follow)
      .def("spy_on", &CacheCalls::spy_on)
      .def("set_in_test", &CacheCalls::set_in_test)
      .def("forget_measured", &CacheCalls::forget_measured)
      .def("start_callback", callback_of<&CacheCalls::on_start>)
      .def("end_callback", callback_of<&CacheCalls::on_end>);
}

}  // namespace assay
