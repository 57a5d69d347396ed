#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "harness/execute/forking_executor.hpp"

namespace assay {

/// Workers that run tests in their own process, for a device whose context does not survive a fork.
///
/// Each job has one, which goes from test to test and from file to file. It is replaced once it has
/// died, lost its context, grown, or had its shared state changed. A test that comes a second time,
/// and each test under --no-batch, gets a new worker that runs nothing else.
class Residents {
 public:
  Residents(const Plan& plan, ForkServer& server) : plan_(plan), server_(server) {}
  Residents(const Residents&) = delete;
  Residents& operator=(const Residents&) = delete;
  ~Residents();

  /// Starts that many workers. Each proves the device, so that a broken one is one Error.
  void start(size_t count);

  /// Several threads may call it.
  void perform(const Batch& batch, const BatchContext& context);

 private:
  struct Resident {
    std::unique_ptr<Worker> worker;
    fs::path file;          ///< the one that it opened last
    bool is_bound = false;  ///< that file's import changed what the tests of others would see
  };

  TestRecord run_test(const Attempt& attempt, Builder& builder);
  Resident recruit(bool warm);
  void await_start(Worker& worker) const;
  Resident take(const fs::path& file);

  /// Returns the worker with the test's file open, or none if `record` says why that failed.
  Resident open_file(const Attempt& attempt, bool shared, TestRecord& record, Builder& builder);

  const Plan& plan_;
  ForkServer& server_;
  std::optional<TemporaryFolder> uncached_kernels_;

  std::mutex mutex_;
  std::vector<Resident> idle_;
  std::set<const Test*> seen_;
};

/// A batch for each attempt. Those that expect an error go first, since they may need worker after worker.
std::vector<Batch> deal_to_residents(std::vector<Attempt> attempts);

}  // namespace assay
