#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>

#include "harness/execute/executor.hpp"

namespace assay {

/// A test on one toolchain. Its result has no verdict.
struct Outcome {
  const Toolchain* toolchain = nullptr;
  Result result;
  TestRecord record;
};

struct ScriptEnd {
  enum class How { passed, raised, killed, timed_out } how = How::passed;
  std::string output;
};

/// Makes programs and takes them through the fast path.
/// harness/python/assay/reduce/store.py is the other end.
class FuzzSession {
 public:
  /// Imports PyTorch and proves the plan's toolchains. Its tests are not used.
  FuzzSession(const Plan& plan, ForkServer& server, const std::function<void(std::string)>& on_status);

  const Plan& plan() const { return plan_; }
  const RunInfo& info() const { return info_; }
  const fs::path& folder() const { return scratch_.path(); }

  /// Runs a program's script under plain torch.compile with that compiler, in a fresh process.
  ScriptEnd run_script(const fs::path& script, const fs::path& compiler) const;

  /// The same in a worker without assay's patches. It has the default compiler, and costs a fifth.
  ScriptEnd run_script_in_fork(const fs::path& script, const StoredProgram& program);

  /// `ask` and `run` do this by themselves. Once it is done, several threads may call them.
  void begin() {
    if (!executor_) begin_run(std::nullopt, false);
  }

  /// Makes a request in a fork. Returns nothing if the fork dies, which eager can make it do.
  template <typename Asked>
  std::optional<typename Asked::Answer> ask(const Asked& request) {
    begin();
    auto reply = server_.fork()->call(request, Duration(600));
    if (std::holds_alternative<Death>(reply)) return std::nullopt;
    return std::get<0>(std::move(reply));
  }

  /// Programs of the call of a test; with `stress`, it may be one that only --stress makes. Any of them may
  /// lack its fault.
  std::vector<StoredProgram> capture(const Test& test, const Toolchain& toolchain, const CaptureCall& call,
                                     bool stress);

  /// The test that takes a program to that depth.
  static Test test_of(const StoredProgram& program, Depth depth = Depth::all);
  /// The test that records it as C++.
  static Test replay_of(const StoredProgram& program);

  /// For each test, an outcome on each toolchain.
  std::vector<std::vector<Outcome>> run(std::span<const Test> tests,
                                        std::span<const Toolchain* const> toolchains);
  Outcome run(const Test& test, const Toolchain& toolchain);

  /// Runs a test as the current trial of `assay explain`, with all the plan's options.
  Outcome run_trial(const Test& test, const Toolchain& toolchain);

  /// What `assay explain --quick` says of a failing test, with no other compiler's opinion.
  Explanation explain(const Test& test, const Toolchain& toolchain, const Finding& finding);

  /// Deletes all programs.
  void clear() const;

 private:
  void begin_run(const std::optional<CaptureCall>& capture, bool stress);

  const Plan& plan_;
  ForkServer& server_;
  Builder builder_;
  RunInfo info_;
  TemporaryFolder scratch_;
  PythonCommand python_;
  std::unique_ptr<Executor> executor_;
  std::mutex mutex_;
  /// An executor takes a test at an address that it has seen for a rerun, and spends a new worker on it.
  std::list<std::vector<Test>> tests_;
};

}  // namespace assay
