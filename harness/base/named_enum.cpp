#include "harness/base/named_enum.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"

namespace assay {

std::optional<size_t> find_word(const Words& words, std::string_view name) {
  const auto found = std::ranges::find(words, to_lower(name));
  return found == words.end() ? std::nullopt : std::optional<size_t>(found - words.begin());
}

size_t require_word(const Words& words, std::string_view name) {
  if (const auto place = find_word(words, name)) return *place;
  throw Error(fmt::format("{} is not one of {}", to_text(name), fmt::join(words, ", ")));
}

}  // namespace assay
