#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/outcome.hpp"
#include "harness/model/proof.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {

/// What a test ran under: all that a table's entry can narrow by. An empty text means unknown.
struct Configuration {
  std::string device;
  std::string dtype;
  std::string toolchain;               ///< "gcc-12.2", "clang-asan-19.1", "gcc-12.2-avx2", "triton-3.6-sm90"
  std::string compiler;                ///< one of `compilers`
  std::string compiler_version;        ///< "12.2"
  std::string isa;                     ///< one of `vector_isas`; empty on a GPU
  std::vector<std::string> platforms;  ///< some of `platforms`
  Wrapper wrapper = Wrapper::python;
  std::string torch;    ///< "2.14.1", "2.11.0+cu130"
  std::string backend;  ///< of `torch.compile` in a user's program, such as "aot_eager"; empty for Inductor

  bool operator==(const Configuration&) const = default;
};

enum class Bound { symbolic, fixed, data_dependent };

/// "symbolic", "static" or "data-dependent".
std::string name_of(Bound bound);

/// A loop of a C++ kernel, or an extent or a reduction loop of a Triton kernel.
struct Loop {
  std::string file;  ///< in the test's folder
  int line = 0;
  std::string kernel;
  std::string expression;  ///< the bound, without its casts
  Bound bound = Bound::fixed;

  bool operator==(const Loop&) const = default;
};

/// One of the elements that differ. Values are text, because JSON has no NaN and no exact int64.
struct Difference {
  std::vector<int64_t> index;
  std::string expected;
  std::string actual;

  bool operator==(const Difference&) const = default;
};

struct Mismatch {
  std::string tensor;  ///< "output 0", "input 1 after the call", "gradient of input 0"
  std::vector<int64_t> shape;
  int64_t count = 0;
  double rtol = 0;
  double atol = 0;
  std::vector<Difference> worst;  ///< the worst first
  /// The tensor as at most 32 rows of 64 cells, its last dimension across and the others down:
  /// 'x' where any element of the cell differs, else '.'.
  std::vector<std::string> map;

  bool operator==(const Mismatch&) const = default;
};

/// What explains one failure.
struct Finding {
  Kind kind = Kind::case_error;
  std::string message;  ///< one line
  std::string size;     ///< the call that failed, such as "n=37"; empty if it concerns none
  std::string detail;   ///< a traceback, the compiler's or sanitizer's output, or the guard that failed
  std::string file;     ///< the emitted file, in the test's folder, that `line` points into
  int line = 0;
  std::optional<Mismatch> mismatch;
  std::optional<Aspect> aspect;  ///< of a mismatch; runs of format 1 may lack it
  std::string subject;           ///< the value that a mismatch concerns: "output 0", "gradient of input 1"
  std::string error;             ///< the type of the exception, if one was raised
  std::string signal;            ///< "SIGSEGV", if one ended the process

  bool operator==(const Finding&) const = default;
};

/// Something that was not compared with eager.
struct Unchecked {
  std::string what;
  std::string why;

  bool operator==(const Unchecked&) const = default;
};

/// The line of a table that decided a verdict.
struct EntryCitation {
  std::string file;
  int line = 0;
  std::string text;
  std::string reason;

  bool operator==(const EntryCitation&) const = default;
};

struct Seconds {
  double eager = 0;
  double codegen = 0;
  double compile = 0;  ///< the test's share of its batches
  double run = 0;

  double total() const { return eager + codegen + compile + run; }
  bool operator==(const Seconds&) const = default;
};

/// The compiled calls of a user's program, of which only some are compared with eager.
struct CallCount {
  int64_t made = 0;
  int64_t compared = 0;

  bool operator==(const CallCount&) const = default;
};

/// One line of results.jsonl: a case in one configuration.
struct Result {
  std::string case_name;
  Configuration configuration;
  Kinds failures;  ///< for a flaky test, those of all its attempts
  Verdict verdict = Verdict::pass;
  bool expected = true;
  std::optional<EntryCitation> entry;
  std::string skip_reason;      ///< not empty if and only if the test was not run
  std::vector<Kinds> attempts;  ///< the failures of each attempt, if it was rerun
  /// The kinds that a decorator on the test allows, any of them, where no entry of a table applies.
  Kinds marked_xfail;

  std::string family;  ///< the stem of the case's file, or the suite
  std::string file;    ///< where the case is defined
  int line = 0;
  std::string listed_in;  ///< the file that was run, if it took the test from `file`
  std::string rerun;      ///< a shell command that runs this test alone

  /// How far the toolchain went: "" (nothing was emitted), "emitted", "compiled", "linked" or "ran".
  std::string reached;
  std::vector<std::string> sizes;  ///< the calls that were compared with eager
  std::vector<std::string> notes;
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  std::optional<CallCount> calls;
  std::vector<std::string> advice;  ///< graph breaks and recompilations, which cost speed and fail nothing
  std::string saved_call;  ///< in the test's folder: a file of one test, which repeats the failing call
  std::vector<Loop> loops;
  std::vector<Proof> proofs;
  std::optional<bool> upstream_check;  ///< whether PyTorch's own check takes the code for dynamic
  Seconds seconds;
  bool reused = false;  ///< --changed kept it from an earlier run

  /// The test's folder, relative to the run's. It holds case.py (the case's source), the files of
  /// `code`, compile-TOOLCHAIN.sh and log-TOOLCHAIN.txt, each only if there was something to write.
  std::string folder;
  std::vector<std::string> code;  ///< each graph as Inductor emitted it, with its kernels inside

  /// The file to import in order to run the test.
  const std::string& file_to_run() const { return listed_in.empty() ? file : listed_in; }

  bool operator==(const Result&) const = default;
};

/// "softmax_rows [float32 cpu gcc-12.2]".
std::string title_of(const Result& result);

}  // namespace assay
