#pragma once

#include <rapidcheck.h>

namespace assay {

/// Draws a number for a property. It takes the whole range, also while RapidCheck's size is small.
inline size_t below(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit)); }

}  // namespace assay
