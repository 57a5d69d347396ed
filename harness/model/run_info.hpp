#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace assay {

/// The version of results.jsonl and run.json that this build writes, and the newest that it reads.
constexpr int results_format = 1;

struct ToolchainInfo {
  std::string name;      ///< as in results
  std::string compiler;  ///< the program
  std::string version;   ///< the first line of its --version
  std::string isa;
  std::vector<std::string> flags;

  bool operator==(const ToolchainInfo&) const = default;
};

/// run.json. It is written as a run starts and again as it ends.
struct RunInfo {
  int format = results_format;
  std::string assay;
  std::string torch;
  std::string python;
  std::string isa;  ///< the one that Inductor picks on that machine
  std::vector<ToolchainInfo> toolchains;
  uint64_t seed = 0;
  std::vector<std::string> command;
  std::vector<std::string> tables;  ///< absolute paths, the base first
  std::string shard;                ///< "K/N", or empty
  std::string started;              ///< ISO 8601, UTC
  std::string state;                ///< "running" (also after a kill), "interrupted" or "complete"
  size_t planned = 0;               ///< the number of results in a complete run
  double wall_seconds = 0;
  double cpu_seconds = 0;

  bool operator==(const RunInfo&) const = default;
};

}  // namespace assay
