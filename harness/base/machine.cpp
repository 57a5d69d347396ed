#include "harness/base/machine.hpp"

#include <re2/re2.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>

#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

/// "" where the system has no such file.
std::string system_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// This process's cgroup (version 2) and those above it, each of which may set a limit.
std::vector<fs::path> cgroups() {
  std::string own;
  RE2::PartialMatch(system_file("/proc/self/cgroup"), "(?m)^0::(.*)$", &own);
  std::vector<fs::path> folders{"/sys/fs/cgroup"};
  for (const auto& part : split(own, '/')) folders.push_back(folders.back() / part);
  return folders;
}

}  // namespace

int usable_cores() {
  cpu_set_t affinity;
  int64_t cores = ::sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1;
  std::vector<std::string> quotas{system_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") +
                                  system_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us")};
  for (const auto& folder : cgroups()) quotas.push_back(system_file(folder / "cpu.max"));
  for (const auto& text : quotas) {
    if (int64_t quota = 0, period = 0; RE2::PartialMatch(text, R"(^(\d+)\s+([1-9]\d*))", &quota, &period)) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return static_cast<int>(std::max<int64_t>(cores, 1));
}

size_t usable_memory() {
  size_t bytes = std::numeric_limits<size_t>::max();
  if (size_t kib = 0; RE2::PartialMatch(system_file("/proc/meminfo"), R"(MemAvailable:\s*(\d+))", &kib)) {
    bytes = kib * 1024;
  }
  std::vector<fs::path> limits{"/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  for (const auto& folder : cgroups()) limits.push_back(folder / "memory.max");
  for (const auto& file : limits) {
    if (size_t limit = 0; RE2::PartialMatch(system_file(file), R"(^(\d+))", &limit))
      bytes = std::min(bytes, limit);
  }
  return bytes;
}

const std::string& processor_identity() {
  static const std::string identity = [] {
    const std::string all = system_file("/proc/cpuinfo");
    const std::string first = all.substr(0, all.find("\n\n"));
    std::string lines;
    for (const auto line : split_lines(first)) {
      for (const char* field : {"cpu family", "model", "flags", "Features", "CPU part"}) {
        if (line.starts_with(field)) lines.append(line).append("\n");
      }
    }
    return lines;
  }();
  return identity;
}

}  // namespace assay
