#pragma once

#include <span>
#include <string>

namespace assay {

/// A hash that changes whenever one of the files is written, replaced or removed. It reads none of them.
std::string stamp_of(std::span<const std::string> files);

}  // namespace assay
