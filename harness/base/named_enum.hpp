#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.hpp"

// An enum gets its names, their parser and its JSON form from one function beside it:
//   const Words& spellings(Enum);  // in the order of the enumerators
namespace assay {

using Words = std::vector<std::string>;

template <typename Enum>
concept NamedEnum = requires(Enum value) { spellings(value); };

/// The place of a name among the words, whatever its letter case.
std::optional<size_t> find_word(const Words& words, std::string_view name);

/// As `find_word`, but throws an Error that lists the words.
size_t require_word(const Words& words, std::string_view name);

const std::string& name_of(NamedEnum auto value) { return spellings(value).at(static_cast<size_t>(value)); }

template <NamedEnum Enum>
std::optional<Enum> parse_name(std::string_view name) {
  const auto place = find_word(spellings(Enum()), name);
  return place ? std::optional(static_cast<Enum>(*place)) : std::nullopt;
}

template <NamedEnum Enum>
void to_json(Json& json, Enum value) {
  json = name_of(value);
}

template <NamedEnum Enum>
void from_json(const Json& json, Enum& value) {
  value = static_cast<Enum>(require_word(spellings(value), json.get<std::string>()));
}

}  // namespace assay
