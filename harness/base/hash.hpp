#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace assay {

/// 32 hex digits that identify a sequence of texts. Not for secrets.
std::string hash_of(std::initializer_list<std::string_view> parts);

}  // namespace assay
