#pragma once

#include <filesystem>
#include <string>

namespace assay {

/// The cores that this process may use, by its affinity and the quotas of its cgroup and of those above it.
/// /proc and /sys are looked for under `root`.
int usable_cores(const std::filesystem::path& root = "/");

/// The memory that is free for use, within the limits of those cgroups.
size_t usable_memory(const std::filesystem::path& root = "/");

/// The processor's model and features: what `-march=native` depends on.
const std::string& processor_identity();

}  // namespace assay
