#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace assay {

/// Keeps the order of keys, so that files read well.
using Json = nlohmann::ordered_json;

/// Invalid UTF-8 is replaced rather than refused. The default is one line.
std::string to_text(const Json& value, int indent = -1);

/// A value that `is_discarded()` if the text is not JSON, or nests more than 100 deep.
Json parse_json(std::string_view text);

/// Why `parse_json` discarded a text, to follow its subject: "is not JSON".
std::string why_not_json(std::string_view text);

}  // namespace assay
