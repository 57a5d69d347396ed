#pragma once

#include <string>

namespace assay {

/// The cores that this process may use, by its affinity and its cgroup's quota.
int usable_cores();

/// The memory that is free for use, within the cgroup's limit.
size_t usable_memory();

/// The processor's model and features: what `-march=native` depends on.
const std::string& processor_identity();

}  // namespace assay
