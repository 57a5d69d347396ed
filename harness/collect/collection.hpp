#pragma once

#include <set>
#include <span>
#include <vector>

#include "harness/collect/test.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

/// The files that paths name, in order and once each. A folder gives the .py files below it, less
/// those in or under a name that starts with "_" or ".".
std::vector<fs::path> case_files(std::span<const fs::path> paths);

/// A low --timeout is meant for tests, while an import of PyTorch's test utilities takes many seconds.
constexpr Duration least_time_to_load{20};

struct CollectOptions {
  std::string device;
  fs::path cache;
  Duration timeout;
  int jobs = 1;
  /// Whether an earlier listing may stand in for a file, while neither it nor its imports have changed.
  bool trust_listings = false;
  /// The paths as they were given. A script that is not among them may be another file's helper.
  std::vector<fs::path> named;
  /// Files whose earlier listing is not to be trusted.
  std::set<fs::path> outdated;
};

/// Renames the test methods whose name another file has too: to CLASS.NAME, or else to FILE.CLASS.NAME.
void tell_apart(std::vector<Test>& tests);

/// Imports each file in a worker of its own, and returns its tests.
std::vector<Test> collect_tests(ForkServer& server, std::span<const fs::path> files,
                                const CollectOptions& options);

}  // namespace assay
