#pragma once

#include <functional>
#include <optional>
#include <span>

#include "harness/execute/plan.hpp"
#include "harness/execute/test_record.hpp"
#include "harness/model/run_info.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

/// A program that can be rewritten. It lies in the session's folder, and only Python reads it.
struct Program {
  std::string name;
  std::vector<std::string> operators;  ///< each with the kinds of its operands: "amin(narrow int)"
  std::vector<std::string> settings;   ///< "backward", "cpp.threads=1"
  std::string source;
  std::vector<std::string> marks;  ///< of the move that made it
};

/// A test on one toolchain. Its result has no verdict.
struct Outcome {
  const Toolchain* toolchain = nullptr;
  Result result;
  TestRecord record;
};

/// Makes programs and takes them through the fast path.
/// harness/python/assay/hunt/requests.py is the other end.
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
  std::optional<Json> ask(const std::string& request, const Json& arguments);

  /// The same for a request that answers with programs.
  std::optional<std::vector<Program>> ask_for_programs(const std::string& request, const Json& arguments);

  /// Programs of the call of a test that `size` names, or of its first. Any of them may lack its fault.
  std::vector<Program> capture(const Test& test, const Toolchain& toolchain, const std::string& size,
                               const Json& config);

  /// The test that runs a program, or with " replay" after its name records it as C++.
  static Test test_of(const std::string& name);

  /// For each test, an outcome on each toolchain.
  std::vector<std::vector<Outcome>> run(std::span<const Test> tests,
                                        std::span<const Toolchain* const> toolchains);
  Outcome run(const Test& test, const Toolchain& toolchain);

  /// Deletes all programs.
  void clear() const;

 private:
  const Plan& plan_;
  ForkServer& server_;
  Builder builder_;
  RunInfo info_;
  TemporaryFolder scratch_;
  Json python_;
};

}  // namespace assay
