#pragma once

#include <cstddef>
#include <functional>

namespace assay {

/// Calls `action` with each number below `count`, on up to `jobs` threads. After an exception no further
/// call begins, and it is thrown once the others have ended.
void for_each_number(size_t count, int jobs, const std::function<void(size_t)>& action);

}  // namespace assay
