#pragma once

#include "harness/execute/plan.hpp"
#include "harness/process/fork_server.hpp"
#include "harness/table/expectations.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// Hands the terminal to Python's debugger, if the options have --pdb. It must be made before the fork
/// server starts, which inherits the terminal from it.
class Debugging {
 public:
  explicit Debugging(const Options& options);

  /// Has the plan run one test at a time, each once and with no limit on its time.
  void start(const Expectations& expectations, const Versions& versions, Plan& plan,
             ForkServer& server) const;

 private:
  Descriptor input_;
  Descriptor output_;
};

}  // namespace assay
