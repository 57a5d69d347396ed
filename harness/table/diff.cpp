#include "harness/table/diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "harness/base/text.hpp"
#include "harness/table/expectation.hpp"

namespace assay {
namespace {

struct Sides {
  std::vector<const Result*> before;
  std::vector<const Result*> after;
};

std::string without_version(const std::string& toolchain) {
  auto words = split(toolchain, '-');
  std::erase_if(words, [](const std::string& word) { return word[0] >= '0' && word[0] <= '9'; });
  return fmt::format("{}", fmt::join(words, "-"));
}

std::string platforms_of(const Configuration& under) {
  std::set<std::string> words(under.platforms.begin(), under.platforms.end());
  words.erase("linux");
  return fmt::format("{}", fmt::join(words, " "));
}

/// From the closest likeness to the loosest.
using Likeness = std::string (*)(const Configuration&);
constexpr std::array<Likeness, 5> likenesses{
    [](const Configuration& under) {
      return fmt::format("{} {} {}", under.toolchain, under.isa, under.torch);
    },
    [](const Configuration& under) { return under.toolchain; },
    [](const Configuration& under) { return without_version(under.toolchain); },
    [](const Configuration& under) { return under.compiler + " " + platforms_of(under); },
    platforms_of,
};

/// Of all attempts.
FailureModes all_modes_of(const Result& result) {
  FailureModes all;
  for (const FailureModes& attempt : modes_of(result)) all.insert(attempt.begin(), attempt.end());
  return all;
}

/// The ways in which `result` fails and `other` does not. A mismatch of assay 0.1 has no aspect, and fits
/// any.
FailureModes modes_beyond(const Result& result, const Result& other) {
  FailureModes modes = all_modes_of(result);
  const FailureModes others = all_modes_of(other);
  std::erase_if(modes, [&](const FailureMode& mode) {
    return std::ranges::any_of(others, [&](const FailureMode& each) { return each.fits(mode); });
  });
  return modes;
}

bool is_flaky(const Result& result) { return result.verdict == Verdict::flaky || disagree(result.attempts); }

void classify(ResultPair pair, RunDiff& diff) {
  const Result& before = *pair.before;
  const Result& after = *pair.after;
  const auto only_static = [](const Result& result) {
    return std::ranges::all_of(result.failures, is_about_dynamic_code);
  };
  const bool both_ran = before.skip_reason.empty() && after.skip_reason.empty();
  const FailureModes gained = modes_beyond(after, before);
  const bool same =
      both_ran ? gained.empty() && modes_beyond(before, after).empty() && is_flaky(before) == is_flaky(after)
               : before.skip_reason.empty() == after.skip_reason.empty();
  // A wrong result is silent, so a new one is worse than any other failure.
  const bool worse = before.failures.empty() || (only_static(before) && !only_static(after)) ||
                     std::ranges::count(gained, Kind::mismatch, &FailureMode::kind) > 0;
  auto& list = same                     ? diff.unchanged
               : !both_ran              ? diff.changed
               : after.failures.empty() ? diff.fixes
               : worse                  ? diff.regressions
                                        : diff.changed;
  list.push_back(pair);
}

void pair_up(Sides sides, RunDiff& diff) {
  for (const Likeness likeness : likenesses) {
    std::map<std::string, Sides> alike;
    for (const Result* result : sides.before) alike[likeness(result->configuration)].before.push_back(result);
    for (const Result* result : sides.after) alike[likeness(result->configuration)].after.push_back(result);
    sides = {};
    for (auto& [key, group] : alike) {
      // Repeats of the very same test pair in their order; anything looser must be unambiguous.
      const bool pairs = likeness == likenesses[0] || (group.before.size() == 1 && group.after.size() == 1);
      const size_t count = pairs ? std::min(group.before.size(), group.after.size()) : 0;
      for (size_t at = 0; at < count; ++at) classify({group.before[at], group.after[at]}, diff);
      std::ranges::copy(std::span(group.before).subspan(count), std::back_inserter(sides.before));
      std::ranges::copy(std::span(group.after).subspan(count), std::back_inserter(sides.after));
    }
  }
  for (const Result* result : sides.before) diff.vanished.push_back({.before = result});
  for (const Result* result : sides.after) diff.added.push_back({.after = result});
}

}  // namespace

RunDiff diff_runs(std::span<const Result> before, std::span<const Result> after) {
  using Key = std::array<std::string_view, 4>;
  const auto key_of = [](const Result& result) {
    const Configuration& under = result.configuration;
    return Key{result.case_name, under.dtype, under.device, name_of(under.wrapper)};
  };
  std::map<Key, Sides> tests;
  for (const Result& result : before) tests[key_of(result)].before.push_back(&result);
  for (const Result& result : after) tests[key_of(result)].after.push_back(&result);
  RunDiff diff;
  for (auto& [key, sides] : tests) pair_up(std::move(sides), diff);
  return diff;
}

std::string outcome_of(const Result& result) {
  if (!result.skip_reason.empty()) return "skip";
  if (result.failures.empty()) return "pass";
  const std::string modes = join_modes(all_modes_of(result));
  return is_flaky(result) ? fmt::format("flaky ({})", modes) : modes;
}

}  // namespace assay
