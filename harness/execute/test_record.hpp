#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/compile/kernel.hpp"
#include "harness/model/result.hpp"
#include "harness/process/worker.hpp"

namespace assay {

struct EmittedKernel {
  std::string key;
  std::string source;
  std::vector<std::string> argument_types;
  std::map<std::string, std::vector<std::string>> flags;  ///< by the name of the toolchain
  bool only_headers = false;
  std::optional<Built> built;

  Kernel for_toolchain(const std::string& name) const {
    return {source, argument_types, flags.at(name), only_headers};
  }
};

/// All that has been heard of a test. harness/python/assay/events.py sends the events.
struct TestRecord {
  std::string source;
  std::vector<std::string> graphs;
  std::vector<EmittedKernel> kernels;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<std::string> sizes;                              ///< those that were compared
  std::vector<std::pair<std::string, std::string>> exercised;  ///< for `Coverage`: a group and a name
  std::string skip_reason;
  std::string log;
  Seconds seconds;
  bool dynamic = false;  ///< the checks for dynamic code apply
  bool refused = false;  ///< tracing gave the expected error, so no code is owed
  bool ran_kernel = false;
  bool built_by_inductor = false;  ///< some code went past our builder, as a C++ wrapper does

  std::string stage = "load";
  std::string size;
  double clock = -1;  ///< the worker's CPU time at its last event

  void absorb(const Json& event);

  /// A death in the case's own code is the case's fault.
  void record_death(const Death& death, Duration timeout);

  void add(Finding finding);

  /// Whether nothing is left to run.
  bool is_settled() const;
};

}  // namespace assay
