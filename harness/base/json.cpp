#include "harness/base/json.hpp"

#include <fmt/format.h>

namespace assay {
namespace {

// Values are copied, compared and printed by recursion, which a deeper one could take past the stack.
constexpr int max_json_depth = 100;

/// The parser's own callback tells the depth too, but makes it quadratic in the length of a list.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= max_json_depth; ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (letter == '\\') ++at;
    if (!in_string && (letter == '[' || letter == '{')) ++depth;
    if (!in_string && (letter == ']' || letter == '}')) --depth;
  }
  return depth > max_json_depth;
}

}  // namespace

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text) {
  return nests_too_deeply(text) ? Json(Json::value_t::discarded) : Json::parse(text, nullptr, false);
}

std::string why_not_json(std::string_view text) {
  return nests_too_deeply(text) ? fmt::format("nests deeper than the limit of {} levels", max_json_depth)
                                : "is not JSON";
}

}  // namespace assay
