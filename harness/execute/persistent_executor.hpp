#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "harness/execute/executor.hpp"

namespace assay {

/// Runs tests in the workers' own processes, for a device whose context does not survive a fork.
///
/// Each job has one worker, which goes from test to test and from file to file. It is replaced once it has
/// died, lost its context, grown, or had its shared state changed. A test that comes a second time,
/// and each test under --no-batch, gets a new worker that runs nothing else.
class PersistentExecutor : public Executor {
 public:
  /// Starts the workers. Each proves the device, so that a broken one is one Error.
  PersistentExecutor(const Plan& plan, ForkServer& server, Builder& builder,
                     const request::BeginRun& options);
  ~PersistentExecutor() override;

  std::vector<Batch> deal(std::vector<Attempt> attempts) const override;
  void run(const Batch& batch, BatchQueue& queue, const BatchListener& listener) override;

 private:
  struct HeldWorker {
    std::unique_ptr<Worker> worker;
    fs::path file;          ///< the one that it opened last
    bool is_bound = false;  ///< that file's import changed what the tests of others would see
  };

  TestRecord run_test(const Attempt& attempt);
  HeldWorker start_worker(bool warm);
  void await_start(Worker& worker) const;
  HeldWorker take(const fs::path& file);

  /// Returns the worker with the test's file open, or none if `record` says why that failed.
  HeldWorker open_file(const Attempt& attempt, bool shared, TestRecord& record);

  std::mutex mutex_;
  std::vector<HeldWorker> idle_;
  std::set<const Test*> seen_;
};

/// A batch for each attempt. Those that expect an error go first, since they may need worker after worker.
std::vector<Batch> deal_singly(std::vector<Attempt> attempts);

}  // namespace assay
