#pragma once

#include <functional>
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

/// Makes programs and takes them through the fast path.
/// harness/python/assay/reduce/store.py is the other end.
class FuzzSession {
 public:
  /// Imports PyTorch and proves the plan's toolchains. Its tests are not used.
  FuzzSession(const Plan& plan, ForkServer& server, const std::function<void(std::string)>& on_status);

  const Plan& plan() const { return plan_; }
  const RunInfo& info() const { return info_; }
  const fs::path& folder() const { return scratch_.path(); }

  /// The command that runs a script in a fresh process, under plain torch.compile with that compiler.
  Command plain_python(const fs::path& script, const fs::path& compiler) const;

  /// Makes a request in a fork. Returns nothing if the fork dies, which eager can make it do.
  template <typename Asked>
  std::optional<typename Asked::Answer> ask(const Asked& request) {
    if (!executor_) begin_run(std::nullopt, false);
    auto reply = server_.fork()->call(request, Duration(600));
    if (std::holds_alternative<Death>(reply)) return std::nullopt;
    return std::get<0>(std::move(reply));
  }

  /// Programs of the call of a test; with `stress`, it may be one that only --stress makes. Any of them may
  /// lack its fault.
  std::vector<StoredProgram> capture(const Test& test, const Toolchain& toolchain, const CaptureCall& call,
                                     bool stress);

  /// The test that runs a program, or with " replay" after its name records it as C++.
  static Test test_of(const std::string& name);

  /// For each test, an outcome on each toolchain.
  std::vector<std::vector<Outcome>> run(std::span<const Test> tests,
                                        std::span<const Toolchain* const> toolchains);
  Outcome run(const Test& test, const Toolchain& toolchain);

  /// Runs a test with all the plan's options on its first toolchain, in a worker that is forked now.
  Outcome run_as_planned(const Test& test);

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
};

}  // namespace assay
