#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/base/named_enum.hpp"

namespace assay {

/// The version of results.jsonl and run.json that this build writes, and the newest that it reads.
constexpr int results_format = 1;

struct ToolchainInfo {
  std::string name;      ///< as in results
  std::string compiler;  ///< the program
  std::string version;   ///< the first line of its --version
  std::string isa;
  std::vector<std::string> flags;
  std::string preset;  ///< what --toolchain calls it

  bool operator==(const ToolchainInfo&) const = default;
};

enum class RunState {
  unknown,  ///< the results came without a run.json
  running,  ///< also after a kill
  interrupted,
  stopped,  ///< by --fail-fast
  partial,  ///< merged, with parts missing
  complete,
};
const Words& spellings(RunState);

/// What a run says about the dtypes in which it did not run its cases.
enum class Narrowing {
  unknown,   ///< nothing: it has no run.json, or that of assay 0.1 with a command that picks no dtypes
  unlisted,  ///< any case may have some
  listed,    ///< `RunInfo::left_out` has them all
};
const Words& spellings(Narrowing);

/// run.json. It is written as a run starts and again as it ends.
struct RunInfo {
  int format = results_format;
  std::string assay;
  std::string torch;
  std::string python;
  std::string isa;  ///< the one that Inductor picks on that machine
  std::vector<ToolchainInfo> toolchains;
  uint64_t seed = 0;
  Words config;  ///< each KEY=VALUE of --config
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  ///< the variables that bear on the results
  std::vector<std::string> tables;                 ///< absolute paths, the base first
  std::string shard;                               ///< "K/N", or empty
  std::string started;                             ///< ISO 8601, UTC
  RunState state = RunState::unknown;
  size_t planned = 0;  ///< the number of results in a complete run
  double wall_seconds = 0;
  double cpu_seconds = 0;
  double import_seconds = 0;   ///< the CPU time of one import of PyTorch
  double warm_up_seconds = 0;  ///< that of Inductor's first graph; 0 on a GPU, where each worker has its own
  int jobs = 0;
  std::string selection;  ///< a hash of the tests that were picked, which the shards of a run share
  size_t selected = 0;    ///< their number
  std::string sources;    ///< a hash of what their files hold, wherever those lie
  std::map<std::string, std::string> files;  ///< a hash of each case file, by its path
  int samples = 2;                           ///< of each operator of the opinfo suite
  bool static_shapes = false;
  Narrowing narrowing = Narrowing::unknown;
  std::map<std::string, Words> left_out;  ///< for each case that was picked, its dtypes that were not

  bool operator==(const RunInfo&) const = default;
};

/// Whether two runs both have a field, and differ in it.
bool known_to_differ(const std::string& one, const std::string& other);

/// What keeps `run` from being a part of the same run as `model`, such as "seed 3, not 0"; or "". It
/// looks at PyTorch, the seed, --config and the selection. A field that either lacks is no difference.
std::string first_difference(const RunInfo& run, const RunInfo& model);

/// The same for the names of their toolchains.
std::string toolchain_difference(const RunInfo& run, const RunInfo& model);

}  // namespace assay
