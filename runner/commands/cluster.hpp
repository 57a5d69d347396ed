#pragma once

#include <span>

#include "harness/run/run.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// The Python that is to be Dask's client. It is asked of the fork server, which may have to install Dask.
DaskPython find_dask(ForkServer& server, Watcher& watcher);

/// As `run_tests`, on the cluster that --dask names. The plan needs no toolchains: the workers find theirs.
/// `info` says which PyTorch they must have. No ForkServer may be alive, since this ends all child processes.
///
/// The tests go out in tasks, each of which is an `assay run` on a worker. harness/python/assay/cluster
/// carries the files both ways.
RunInfo run_on_cluster(const Options& options, const Plan& plan, const DaskPython& dask, RunInfo info,
                       Output& output, Watcher& watcher);

/// Cuts tests with these costs into stretches of about equal cost, as many for each thread, and returns
/// where each ends.
std::vector<size_t> cut_tasks(std::span<const double> costs, size_t threads);

}  // namespace assay
