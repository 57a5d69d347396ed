#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/compile/kernel.hpp"
#include "harness/model/result.hpp"
#include "harness/process/worker.hpp"

namespace assay {

struct EmittedKernel : event::KernelEmitted {
  std::optional<Built> built;

  Kernel for_toolchain(const std::string& name) const {
    return {source, argtypes, flags.at(name), only_headers};
  }
};

/// All that has been heard of a test.
struct TestRecord {
  std::string source;
  std::vector<std::string> graphs;
  std::vector<event::DynamicCall> calls;
  std::vector<std::string> facts;  ///< of each graph
  std::vector<Proof> proofs;
  std::string unsafe_script;  ///< for the first confirmed refutation
  std::vector<EmittedKernel> kernels;
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  std::vector<std::string> notes;
  std::vector<std::string> sizes;                              ///< those that were compared
  std::vector<std::pair<std::string, std::string>> exercised;  ///< for `Coverage`: a group and a name
  std::vector<event::Used> used;
  std::string skip_reason;
  std::string log;
  Seconds seconds;
  bool dynamic = false;  ///< the checks for dynamic code apply
  bool refused = false;  ///< tracing gave the expected error, so no code is owed
  bool ran_kernel = false;
  bool built_by_inductor = false;  ///< some code went past our builder, as a C++ wrapper does

  // Of a test in a user's program.
  std::optional<event::Subject> subject;
  int64_t calls_made = 0;
  std::vector<std::string> advice;
  fs::path saved_call;
  std::optional<event::TestEnded> ended;

  Stage stage = Stage::load;
  std::string size;
  double clock = -1;  ///< the worker's CPU time at its last event

  void absorb(const TimedEvent& timed);

  /// A death in the case's own code is the case's fault.
  void record_death(const Death& death, Duration timeout);

  void add(Finding finding);

  /// The answer to `NeedKernel`, or nothing while that kernel is not built.
  std::optional<Json> hand_over(const std::string& key);

  /// Whether nothing is left to run.
  bool is_settled() const;
};

/// One request to a worker about one test, from the asking to the reply or the worker's death.
class Exchange {
 public:
  enum class State { replied, died, waiting_for_kernel, paused };

  Exchange(Worker& worker, TestRecord& record, const Request& request, Duration timeout);

  /// Goes on with a fork of a worker that has sent `Paused`, which runs the check at hand.
  Exchange(Worker& paused, TestRecord& record, Duration timeout);

  /// Takes in events until the worker is done or paused, or needs a kernel that is not built yet. The time
  /// between calls does not count toward the timeout.
  State advance();

  /// Once the state is `replied`.
  template <typename Asked>
  typename Asked::Answer reply() const {
    return decode_as<typename Asked::Answer>(reply_, Asked::message_name);
  }

 private:
  bool hand_over_kernel();

  Worker& worker_;
  TestRecord& record_;
  Duration timeout_;
  Duration time_left_;
  std::string needed_;
  Json reply_;
};

}  // namespace assay
