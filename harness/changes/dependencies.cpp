#include "harness/changes/dependencies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

bool are_below(const std::vector<size_t>& numbers, size_t count) {
  return std::ranges::all_of(numbers, [&](size_t number) { return number < count; });
}

}  // namespace

TestKey test_key_of(const Test& test, const std::string& toolchain) {
  return {test.file, test.case_name, test.dtype, toolchain};
}

Dependencies::Dependencies(Circumstances circumstances)
    : circumstances_(std::move(circumstances)), text_(to_text(Json(circumstances_)) + '\n') {}

std::optional<Dependencies> Dependencies::parse(std::string_view text) try {
  const auto lines = split_lines(text.substr(0, text.rfind('\n') + 1));
  if (lines.empty()) return std::nullopt;
  Dependencies read(parse_json(lines[0]).get<Circumstances>());
  for (const std::string_view text_of_line : std::span(lines).subspan(1)) {
    const Json line = parse_json(text_of_line);
    const auto& kind = line.at(0).get_ref<const std::string&>();
    if (kind == "group") {
      const auto& members = read.groups_.emplace_back(line.at(1).get<std::vector<size_t>>());
      if (!are_below(members, read.dependencies_.size())) return std::nullopt;
    } else if (kind == "test") {
      Needs needs{line.at(5), line.at(6), line.at(7), line.at(8)};
      if (!are_below(needs.own, read.dependencies_.size()) || !are_below(needs.groups, read.groups_.size()))
        return std::nullopt;
      read.tests_.emplace(TestKey{line.at(1), line.at(2), line.at(3), line.at(4)}, std::move(needs));
    } else if (const auto access = parse_name<Access>(kind)) {
      read.dependencies_.push_back({{*access, line.at(1), line.at(2)}, line.at(3)});
    } else {
      return std::nullopt;
    }
  }
  return read;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::optional<Dependencies> Dependencies::load(const fs::path& folder) try {
  return parse(read_file(folder / file_name, 2048 * mebibyte));
} catch (const Error&) {
  return std::nullopt;
}

size_t Dependencies::add(const Dependency& dependency) {
  const auto [known, is_new] = numbers_.try_emplace(dependency, dependencies_.size());
  if (!is_new) return known->second;
  dependencies_.push_back(dependency);
  const Input& input = dependency.input;
  const std::string path = to_text(input.path);
  // A path that is no UTF-8 does not survive JSON, so nothing can be known of it.
  const bool survives = !contains(path, "\uFFFD");
  text_ += fmt::format("[\"{}\",{},\"{}\",[{}]]\n", name_of(input.access), path, survives ? input.state : "",
                       fmt::join(dependency.lines, ","));
  return known->second;
}

size_t Dependencies::add_group(const std::vector<size_t>& members) {
  if (const auto known = std::ranges::find(groups_, members); known != groups_.end())
    return known - groups_.begin();
  groups_.push_back(members);
  text_ += fmt::format("[\"group\",[{}]]\n", fmt::join(members, ","));
  return groups_.size() - 1;
}

void Dependencies::add_test(const TestKey& key, const Needs& needs) {
  tests_.emplace(key, needs);
  text_ += to_text(Json::array({"test", key.file, key.case_name, key.dtype, key.toolchain, needs.own,
                                needs.groups, needs.unseen, needs.died})) +
           '\n';
}

}  // namespace assay
