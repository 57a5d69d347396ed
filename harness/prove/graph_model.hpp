#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/prove/inequalities.hpp"

// What the readers make of a graph, and all that the proofs know of it: which element of which buffer
// each line touches, in which loops and under which conditions. A `line` counts from 1 in the graph.
namespace assay::prove {

struct Layout {
  std::vector<Polynomial> sizes;
  std::vector<Polynomial> strides;

  /// The number of elements that it spans, if no size is 0.
  Polynomial extent() const;
};

/// Memory of its own: an input, an allocation, an operator's result, or an array in a kernel.
struct Storage {
  enum class Place { input, wrapper, heap, stack };

  std::string name;
  Place place = Place::wrapper;
  std::optional<Layout> layout;
  int element_bytes = 0;  ///< 0 if unknown
  bool is_view = false;   ///< an input that the program may read beyond, with `as_strided`
  int overlaps = -1;      ///< another storage that it may share memory with
  size_t depth = 0;       ///< of a kernel's array: how many loops are around its declaration
};

/// One life of a storage. Reusing a buffer begins another.
struct Contents {
  bool is_fresh = false;  ///< no element has a value until it is written
  int previous = -1;      ///< what a kernel that works in place finds there
};

struct View {
  int storage = 0;
  int contents = 0;
  Polynomial offset;
  std::optional<Layout> layout;
};

struct Iteration {
  enum class Mode {
    serial,
    divided,  ///< among threads, by `omp for`; or given to one, by `omp single`
    threads,
    lanes,
  };

  AtomId variable = 0;
  Polynomial count;
  Mode mode = Mode::serial;
  int line = 0;
  std::string_view header;  ///< of its `for`, in the kernel's source
  std::string reversed;     ///< a header that runs it backwards
};
using Iterations = std::vector<std::shared_ptr<const Iteration>>;

struct Access {
  enum class Mode { read, write, atomic };

  Mode mode = Mode::read;
  int storage = 0;
  int contents = 0;
  Polynomial address;  ///< in elements
  Iterations loops;    ///< from the outermost
  Facts facts;
  int line = 0;
  std::string_view pointer;  ///< the kernel's name for the buffer
  bool is_certain = true;    ///< false if it may touch fewer elements
};

/// An integer that an index or a condition depends on, and that must fit its type.
struct Arithmetic {
  Polynomial value;
  int bits = 0;
  int line = 0;
  bool is_address = false;
  Iterations loops;
  Facts facts;
};

/// A call of a kernel. With no name, it is what another operator or the graph's caller does to buffers.
struct Call {
  struct Argument {
    std::optional<View> view;
    Polynomial scalar;
    int element_bytes = 0;
  };

  std::string kernel;
  bool is_triton = false;
  bool is_conditional = false;  ///< in a subgraph, which need not run at all sizes
  std::string_view source;
  std::vector<std::string> argument_types;
  std::vector<Argument> arguments;
  Facts facts;
  std::vector<Access> accesses;  ///< in the order of the text
  std::vector<Arithmetic> arithmetic;
  std::optional<Unmodelled> unmodelled;  ///< if so, its accesses are only what it may do
  std::optional<Unmodelled> shared;      ///< what threads share other than buffers
};

struct Symbol {
  std::string name;
  AtomId atom = 0;
  std::optional<Integer> example;  ///< none if it depends on data
};

struct GraphModel {
  struct Kernel {
    std::string name;
    int line = 0;
    bool is_triton = false;
  };

  Terms terms;
  std::vector<Symbol> symbols;
  std::vector<Storage> storages;
  std::vector<Contents> contents;
  std::vector<Kernel> kernels;
  std::vector<Call> calls;
  bool trusts_indices = false;
  bool promises_indices = false;  ///< the program itself calls an operator such as `_unsafe_index`
  int vector_bytes = 0;
  std::map<std::string, Integer, std::less<>> largest_blocks;  ///< of Triton, such as XBLOCK

  View allocate(Storage storage, bool is_fresh);
};

}  // namespace assay::prove
