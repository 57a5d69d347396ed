#pragma once

#include <functional>
#include <span>

#include "harness/run/run.hpp"

namespace assay {

/// What a run on a cluster needs beyond its plan.
struct ClusterRun {
  std::string address;  ///< of the scheduler, or "local"
  DaskPython client;
  fs::path out;
  Words folders;  ///< those that the user named, whose files all go to the workers
  Words options;  ///< for each worker's `assay run`
  /// The option that gives a worker the suite of a test, or "" if the test's file has to be sent.
  std::function<std::string(const Test&)> suite_option;
};

/// The Python that is to be Dask's client. It is asked of the fork server, which may have to install Dask.
DaskPython find_dask(ForkServer& server, Watcher& watcher);

/// As `run_tests`, on a Dask cluster. The plan needs no toolchains: the workers find theirs.
/// `info` says which PyTorch they must have. No ForkServer may be alive, since this ends all child processes.
///
/// The tests go out in tasks, each of which is an `assay run` on a worker. harness/python/assay/cluster
/// carries the files both ways.
RunInfo run_on_cluster(const ClusterRun& run, const Plan& plan, RunInfo info, Output& output,
                       Watcher& watcher);

/// Cuts tests with these costs into stretches of about equal cost, as many for each thread, and returns
/// where each ends.
std::vector<size_t> cut_tasks(std::span<const double> costs, size_t threads);

}  // namespace assay
