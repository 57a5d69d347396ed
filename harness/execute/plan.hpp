#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/collect/test.hpp"
#include "harness/compile/builder.hpp"
#include "harness/model/coverage.hpp"
#include "harness/model/run_info.hpp"
#include "harness/protocol/requests.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// What is kept of a run that is taken up again.
struct Resumed {
  RunInfo info;
  std::vector<Result> results;
  Coverage coverage;
  bool is_new_run = false;  ///< as under --changed: it replaces that run, and does not continue it
};

/// What a run is to do.
struct Plan {
  std::vector<Test> tests;
  std::vector<Toolchain> toolchains;
  std::string device = "cpu";
  bool persistent = false;  ///< tests run in a `PersistentExecutor`, on one toolchain
  Toolchain host_compiler;  ///< builds their C++ kernels
  uint64_t seed = 0;
  int jobs = 1;
  bool batched = true;
  Duration timeout{120};  ///< for each of a test's two steps, not counting its compiler
  BuilderOptions builder;
  std::vector<fs::path> tables;
  std::vector<std::string> command;
  std::string shard;
  Wrapper wrapper = Wrapper::python;
  bool coverage = false;
  bool stress = false;
  bool static_shapes = false;
  bool fail_fast = false;
  bool every_call = false;
  bool show_output = false;
  Words config;  ///< each KEY=VALUE of --config
  /// With it a person steps through the tests, so none is run a second time.
  std::optional<request::Debug> debug;
  bool prove = true;
  size_t urgent = 0;                 ///< this many tests at the front get batches of their own
  std::vector<double> last_seconds;  ///< of each test, or 0; only a cluster needs them
  std::string selection;             ///< see `RunInfo`, for the next five as well
  size_t selected = 0;
  std::string sources;
  std::map<std::string, std::string> files;
  int samples = RunInfo().samples;
  std::map<std::string, Words> left_out;
  std::optional<Resumed> resumed;

  /// The shell command that runs one test alone.
  std::function<std::string(const Test&, const Toolchain&)> rerun_command;
};

/// Fills in what run.json says of the call, as the run starts.
void describe_call(const Plan& plan, RunInfo& info);

/// A test to run on toolchains that share a target.
struct Attempt {
  const Test* test = nullptr;
  const Toolchain* emitter = nullptr;  ///< the one that Inductor emits for
  std::vector<const Toolchain*> toolchains;
};

/// Attempts that are prepared one after another, compiled together and then run.
struct Batch {
  std::vector<Attempt> attempts;
  Batching batching = Batching::together;
};

/// Deals attempts into batches: large, for the compiler's sake, and as many for each job.
std::vector<Batch> deal_batches(std::span<const Attempt> attempts, int jobs, bool batched);

std::vector<const Toolchain*> all_toolchains(const Plan& plan);

/// An attempt, as yet without a test, for each set of toolchains that can share a run of the code generator.
std::vector<Attempt> group_by_target(const Plan& plan, std::span<const Toolchain* const> toolchains);

/// All that a result says before its test has run.
Result blank_result(const Plan& plan, const RunInfo& info, const Test& test, const Toolchain& toolchain);

}  // namespace assay
