#pragma once

#include "harness/cluster/dispatcher.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// What `run --dask` asks of the cluster.
ClusterRun cluster_run_of(const Options& options, const Plan& plan, DaskPython client);

}  // namespace assay
