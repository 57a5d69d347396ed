#pragma once

#include <optional>
#include <vector>

#include "harness/execute/test_record.hpp"

namespace assay {

/// Runs the kernels of a worker's tests one after another in one fork of it, which saves a fork for each.
///
/// Only a pass is taken on trust. A failure ends the fork, and is judged as if the test had run alone.
class SharedFork {
 public:
  SharedFork(Worker& worker, Duration timeout) : worker_(worker), timeout_(timeout) {}

  bool is_of(const Worker& worker) const { return &worker == &worker_; }

  /// Runs a test whose kernels are built. Returns nothing if it asks for another kernel.
  std::optional<TestRecord> run(const Json& name, const TestRecord& prepared);

 private:
  struct Entry {
    Json name;
    TestRecord prepared;
  };

  struct Trial {
    std::optional<TestRecord> record;
    bool passed = false;
  };

  Trial run_in(Worker& fork, const Entry& test) const;
  Trial run_after(std::span<const Entry> earlier, const Entry& test) const;
  std::optional<TestRecord> judge_failure(TestRecord failure, std::span<const Entry> earlier,
                                          const Entry& test) const;

  Worker& worker_;
  Duration timeout_;
  std::unique_ptr<Worker> fork_;
  std::vector<Entry> passed_;  ///< in `fork_`
};

}  // namespace assay
