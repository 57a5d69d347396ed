#include "harness/model/shard.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "harness/base/error.hpp"

namespace assay {

Shard Shard::parse(const std::string& text) {
  constexpr size_t most_shards = 1'000'000;
  Shard shard;
  if (!text.empty() && (!RE2::FullMatch(text, R"((\d+)/(\d+))", &shard.index, &shard.count) ||
                        shard.index < 1 || shard.index > shard.count || shard.count > most_shards)) {
    throw Error(fmt::format("--shard {} is not a valid shard", text),
                "Give K/N with K from 1 to N, such as 2/4.");
  }
  return shard;
}

std::vector<bool> Shard::members(std::span<const std::string> cases) const {
  std::map<std::string_view, std::vector<size_t>> tests_of;
  std::vector<const std::vector<size_t>*> largest_first;
  for (size_t at = 0; at < cases.size(); ++at) {
    std::vector<size_t>& tests = tests_of[cases[at]];
    if (tests.empty()) largest_first.push_back(&tests);
    tests.push_back(at);
  }
  std::ranges::stable_sort(largest_first, std::greater(), [](const auto* tests) { return tests->size(); });

  std::vector<size_t> loads(std::min(count, cases.size()));
  std::vector<bool> ours(cases.size());
  for (const auto* tests : largest_first) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += tests->size();
    for (const size_t at : *tests) ours[at] = static_cast<size_t>(lightest - loads.begin()) == index - 1;
  }
  return ours;
}

}  // namespace assay
