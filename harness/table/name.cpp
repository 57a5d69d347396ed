#include "harness/table/name.hpp"

#include <algorithm>
#include <cctype>

#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {
namespace {

bool glob_matches(std::string_view glob, std::string_view text) {
  // Only the last star ever needs another try, which keeps any glob from taking exponential time.
  size_t star = std::string_view::npos;
  size_t resume = 0;
  size_t in_glob = 0;
  for (size_t at = 0; at < text.size();) {
    if (in_glob < glob.size() && glob[in_glob] == '*') {
      star = in_glob++;
      resume = at;
    } else if (in_glob < glob.size() && (glob[in_glob] == '?' || glob[in_glob] == text[at])) {
      ++in_glob;
      ++at;
    } else if (star != std::string_view::npos) {
      in_glob = star + 1;
      at = ++resume;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

}  // namespace

Name Name::bare(std::string_view word) {
  const auto in_suite = parse_suite_name(word);
  Name name{.text = in_suite ? in_suite->case_name : std::string(word)};
  const auto has = [&](int (*is_such)(int)) {
    return std::ranges::any_of(name.text, [&](unsigned char letter) { return is_such(letter) != 0; });
  };
  name.is_glob = name.text.find_first_of("*?") != std::string::npos;
  name.folds = name.text.size() > 1 && has(::isupper) && (!has(::islower) || contains(word, "_"));
  return name;
}

bool Name::matches(std::string_view case_name) const {
  const auto is_match = [&](std::string_view form) {
    return is_glob ? glob_matches(form, case_name) : form == case_name;
  };
  return is_match(text) || (folds && is_match(to_lower(text)));
}

std::string name_to_source(const std::string& case_name) {
  const bool plain = std::ranges::all_of(case_name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || contains("_.-[]():/+", std::string(1, static_cast<char>(letter)));
  });
  const Name read = Name::bare(case_name);
  const bool reads_back = !case_name.empty() && read.text == case_name && !read.folds;
  return plain && reads_back ? case_name
                             : Json(case_name).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<SuiteName> parse_suite_name(std::string_view name) {
  constexpr std::string_view prefix = "test_";
  constexpr std::string_view suffix = "_dynamic_shapes";
  const std::string lower = to_lower(name);
  const size_t end = lower.rfind(suffix);
  if (!lower.starts_with(prefix) || end == std::string::npos || end <= prefix.size()) return std::nullopt;
  SuiteName parts{.case_name = std::string(name.substr(prefix.size(), end - prefix.size()))};
  const std::string rest = lower.substr(end + suffix.size());
  if (rest.empty()) return parts;
  parts.device = rest.substr(1);
  if (rest[0] == '_' && std::ranges::count(devices, parts.device) == 1) return parts;
  return std::nullopt;
}

}  // namespace assay
