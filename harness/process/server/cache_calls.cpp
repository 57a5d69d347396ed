#include "harness/process/server/cache_calls.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <bitset>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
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

/// Takes over a new reference, or null.
py::object owned(void* reference) {
  return py::reinterpret_steal<py::object>(static_cast<PyObject*>(reference));
}

/// The same for a call that may fail. Its error is forgotten.
py::object object_or_null(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return owned(result);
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
  Fingerprint(const Stores& stores, const py::tuple& tables, PyFrameObject* frame) : tables_(tables) {
    for (const auto& [space, name] : stores.places) add_entry(space, name);
    for (const auto& [name, attribute] : stores.variables) {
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
      return PyType_IsSubtype(Py_TYPE(value.ptr()), reinterpret_cast<PyTypeObject*>(kind.ptr())) != 0;
    };
    auto part = reinterpret_cast<intptr_t>(value.ptr());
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
    const auto* kind = is_class ? reinterpret_cast<PyTypeObject*>(owner.ptr()) : Py_TYPE(owner.ptr());
    for (const py::handle base : py::reinterpret_borrow<py::tuple>(kind->tp_mro)) {
      // A built-in class has none, and cannot be changed.
      if (PyObject* space = reinterpret_cast<PyTypeObject*>(base.ptr())->tp_dict) add_entry(space, name);
    }
  }

  const py::tuple& tables_;
  uint64_t number_ = 0;
};

class CacheCalls {
 public:
  CacheCalls(py::list work, py::tuple tables, py::function listen, py::function on_kept)
      : work_(std::move(work)),
        tables_(std::move(tables)),
        listen_(std::move(listen)),
        on_kept_(std::move(on_kept)) {}

  void add_cache(const py::object& code) { function_of(code).role = Role::cache; }

  void follow(const py::object& code, std::optional<std::pair<NamePairs, NamePairs>> stores,
              const py::object& running) {
    Function& function = function_of(code);
    function.stores.reset();
    if (stores) function.stores = Stores{std::move(stores->first), std::move(stores->second)};
    wake(function);
    if (!running.is_none()) open(function, reinterpret_cast<PyFrameObject*>(running.ptr()));
  }

  void spy_on(const py::object& code, py::object spy) {
    function_of(code).spy = std::move(spy);
    listen_(code, true);
  }

  void begin_test() { is_in_test_ = true; }

  void end_test() {
    is_in_test_ = false;
    close_all_but({});
  }

  void forget_measured() {
    std::erase_if(open_, [](const Call& call) { return call.function->stores.has_value(); });
  }

  /// A cached function may wait for another thread, as autograd does on a GPU, so all threads count.
  bool is_behind_cache() {
    std::vector<Call> running;
    for (PyThreadState* thread = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); thread != nullptr;
         thread = PyThreadState_Next(thread)) {
      for (py::object held = owned(PyThreadState_GetFrame(thread)); held;) {
        auto* const frame = reinterpret_cast<PyFrameObject*>(held.ptr());
        if (Function* function = find(owned(PyFrame_GetCode(frame)).ptr())) {
          if (function->role == Role::cache) return true;
          running.push_back({function, frame});
        }
        held = owned(PyFrame_GetBack(frame));
      }
    }
    close_all_but(running);
    for (const Call& call : running) {
      if (call.function->role == Role::asleep && std::ranges::find(open_, call) == open_.end())
        open_.push_back({call.function, call.frame, std::nullopt, work_.size()});
    }
    for (const Call& call : running) {
      if (call.function->role == Role::asleep) wake(*call.function);
    }
    return false;
  }

  void on_start(std::span<PyObject* const> arguments) {
    Function& function = *find(arguments[0]);
    if (function.spy) {
      if (function.role == Role::followed) open(function, PyEval_GetFrame());
      function.spy(py::handle(reinterpret_cast<PyObject*>(PyEval_GetFrame())));
    } else if (++function.idle_calls <= most_idle_calls || is_at_work(function)) {
      open(function, PyEval_GetFrame());
    } else if (function.role == Role::followed) {
      function.role = Role::asleep;
      listen_(function.code, false);
    }
  }

  void on_return(std::span<PyObject* const> arguments) {
    const auto found = std::ranges::find(open_, Call{find(arguments[0]), PyEval_GetFrame()});
    if (found == open_.end()) return;
    const Call call = *found;
    open_.erase(found);
    if (work_.size() <= call.work_before) return;
    Function& function = *call.function;
    function.idle_calls = 0;
    if (!function.stores || call.before != Fingerprint(*function.stores, tables_, call.frame).number())
      on_kept_(function.code, call.work_before, py::handle(arguments[2]));
  }

 private:
  /// A function that has done no new work in this many calls is no longer heard, until it does some.
  static constexpr int most_idle_calls = 100;
  static constexpr size_t filter_size = 1U << 16U;

  enum class Role { none, cache, followed, asleep };

  struct Function {
    py::object code;
    Role role = Role::none;
    std::optional<Stores> stores;
    int idle_calls = 0;
    py::object spy;
  };

  struct Call {
    Function* function;
    PyFrameObject* frame;            ///< It is not held, since that would keep its variables alive.
    std::optional<uint64_t> before;  ///< Without it, the call counts as keeping its work.
    size_t work_before = 0;

    bool operator==(const Call& other) const { return function == other.function && frame == other.frame; }
  };

  static size_t bit_of(const PyObject* code) {
    return (reinterpret_cast<uintptr_t>(code) >> 4U) % filter_size;
  }

  Function& function_of(const py::object& code) {
    may_be_known_.set(bit_of(code.ptr()));
    Function& function = functions_[code.ptr()];
    function.code = code;
    return function;
  }

  Function* find(PyObject* code) {
    if (!may_be_known_[bit_of(code)]) return nullptr;
    const auto found = functions_.find(code);
    return found == functions_.end() ? nullptr : &found->second;
  }

  void wake(Function& function) {
    function.idle_calls = 0;
    if (std::exchange(function.role, Role::followed) != Role::followed) listen_(function.code, true);
  }

  bool is_at_work(const Function& function) const {
    return std::ranges::any_of(open_, [&](const Call& call) {
      return call.function == &function && call.work_before < work_.size();
    });
  }

  /// Python may report the start of a call that `follow` has opened. And a call that has raised may have left
  /// its frame's address to this one, and then the two count as one.
  void open(Function& function, PyFrameObject* frame) {
    Call call{&function, frame, std::nullopt, work_.size()};
    if (!is_in_test_ || std::ranges::find(open_, call) != open_.end()) return;
    if (function.stores) call.before = Fingerprint(*function.stores, tables_, frame).number();
    open_.push_back(call);
  }

  /// The others have raised, and count as keeping their work. To hear of that at once would slow down the end
  /// of every generator.
  void close_all_but(const std::vector<Call>& running) {
    const auto ended = std::ranges::partition(
        open_, [&](const Call& call) { return std::ranges::find(running, call) != running.end(); });
    const std::vector<Call> calls(ended.begin(), ended.end());
    open_.erase(ended.begin(), ended.end());
    for (const Call& call : calls) {
      if (call.work_before < work_.size()) on_kept_(call.function->code, call.work_before, py::none());
    }
  }

  py::list work_;
  py::tuple tables_;
  py::function listen_;
  py::function on_kept_;
  std::unordered_map<PyObject*, Function> functions_;
  std::bitset<filter_size> may_be_known_;  ///< spares most frames of a stack the look-up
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
  static PyMethodDef definition{"callback", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                                METH_FASTCALL, nullptr};
  return owned(PyCFunction_New(&definition, py::capsule(&calls).ptr()));
}

}  // namespace

void define_cache_calls(py::module_& module) {
  // The callbacks may be called until the process ends, so the object is never freed.
  py::class_<CacheCalls, std::unique_ptr<CacheCalls, py::nodelete>>(module, "CacheCalls")
      .def(py::init<py::list, py::tuple, py::function, py::function>())
      .def("add_cache", &CacheCalls::add_cache)
      .def("is_behind_cache", &CacheCalls::is_behind_cache)
      .def("follow", &CacheCalls::follow)
      .def("spy_on", &CacheCalls::spy_on)
      .def("begin_test", &CacheCalls::begin_test)
      .def("end_test", &CacheCalls::end_test)
      .def("forget_measured", &CacheCalls::forget_measured)
      .def("start_callback", callback_of<&CacheCalls::on_start>)
      .def("return_callback", callback_of<&CacheCalls::on_return>);
}

}  // namespace assay
