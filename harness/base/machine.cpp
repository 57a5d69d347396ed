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

/// The folders of this process's cgroup and of those above it, each of which may set a limit. Version 1 has
/// a tree for each controller; version 2 has one tree, and "" names it.
std::vector<fs::path> cgroups(const fs::path& root, const std::string& controller) {
  const std::string listed = controller.empty() ? "" : "(?:[^:\n]*,)?" + controller + "(?:,[^:\n]*)?";
  std::string own;
  RE2::PartialMatch(system_file(root / "proc/self/cgroup"), R"((?m)^\d+:)" + listed + ":(.*)$", &own);
  std::vector<fs::path> folders{root / "sys/fs/cgroup" / controller};
  for (const auto& part : split(own, '/')) {
    // A container sees only its own branch of the tree, so the first parts may be missing.
    if (std::error_code ignored; fs::exists(folders.back() / part, ignored))
      folders.push_back(folders.back() / part);
  }
  return folders;
}

}  // namespace

int usable_cores(const fs::path& root) {
  cpu_set_t affinity;
  int64_t cores = ::sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1;
  std::vector<std::string> quotas;
  for (const auto& folder : cgroups(root, "cpu"))
    quotas.push_back(system_file(folder / "cpu.cfs_quota_us") + system_file(folder / "cpu.cfs_period_us"));
  for (const auto& folder : cgroups(root, "")) quotas.push_back(system_file(folder / "cpu.max"));
  for (const auto& text : quotas) {
    if (int64_t quota = 0, period = 0; RE2::PartialMatch(text, R"(^(\d+)\s+([1-9]\d*))", &quota, &period)) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return static_cast<int>(std::max<int64_t>(cores, 1));
}

size_t usable_memory(const fs::path& root) {
  size_t bytes = std::numeric_limits<size_t>::max();
  if (size_t kib = 0;
      RE2::PartialMatch(system_file(root / "proc/meminfo"), R"(MemAvailable:\s*(\d+))", &kib)) {
    bytes = kib * 1024;
  }
  for (const auto& [controller, file] : {std::pair{"memory", "memory.limit_in_bytes"}, {"", "memory.max"}}) {
    for (const auto& folder : cgroups(root, controller)) {
      if (size_t limit = 0; RE2::PartialMatch(system_file(folder / file), R"(^(\d+))", &limit))
        bytes = std::min(bytes, limit);
    }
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
