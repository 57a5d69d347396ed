#include "harness/table/seen_configurations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

Condition configuration_of(const Point& point) {
  Words tags;
  for (const Category category : categories) {
    const Value value = point[category];
    const bool is_default = category == Category::wrapper && value == value_of(category, "python");
    if (value == unknown || category == Category::dtype || is_default) continue;
    if (category == Category::platform) {
      Words names;
      for (const Value bit : platform_bits()) {
        if ((value & bit) != 0) names.push_back(platform_name(bit));
      }
      tags.push_back(fmt::format("{}", fmt::join(names, "+")));
    } else {
      const bool versioned = category == Category::compiler || category == Category::torch;
      tags.push_back(to_source(category, versioned ? minor_series(value) : ValueSet::only(value)).at(0));
    }
  }
  return Condition::of(tags);
}

bool stands_for(const Condition& configuration, const Point& point, bool exactly) {
  const Condition own = configuration_of(point);
  return std::ranges::all_of(categories, [&](Category category) {
    const ValueSet& values = configuration.values(category);
    if (category == Category::platform || category == Category::wrapper) {
      return configuration.narrows(category) ? values == own.values(category) : !own.narrows(category);
    }
    if (!own.narrows(category) || (category == Category::isa && !exactly)) return true;
    const auto [first, last] = family_of(point[category]);
    const bool by_family = category == Category::compiler && !exactly;
    return !(values & (by_family ? ValueSet(first, last) : own.values(category))).empty();
  });
}

}  // namespace

Scope scope_of(const Expectations& expectations, std::span<const StoredRun> runs) {
  Scope scope;
  bool partial = false;
  // Where a run does not say which dtypes it left out, those on `# seen:` lines are suspect: all of them if
  // nothing is known of the run, and else those that it has no result for, as after `dtype` in assay.toml.
  ValueSet suspect;
  for (const StoredRun& run : runs) {
    partial = partial || run.info.narrowing == Narrowing::unlisted || run.results.size() < run.info.planned;
    for (const auto& [name, missing] : run.info.left_out) {
      for (const std::string& dtype : missing)
        scope.left_out[name].push_back(value_of(Category::dtype, dtype));
    }
    if (run.info.narrowing != Narrowing::unknown) continue;
    std::set<std::string> present;
    if (run.info.planned > 0) {
      for (const Result& result : run.results) present.insert(result.configuration.dtype);
    }
    ValueSet absent = ValueSet::all();
    for (const std::string& dtype : present)
      absent = absent & ~ValueSet::only(value_of(Category::dtype, dtype));
    suspect = suspect | absent;
  }
  if (partial) scope.dtypes.push_back(unknown);
  for (const Table& table : expectations.tables()) {
    for (const auto& [condition, line] : table.seen) {
      if (!condition.narrows(Category::dtype) && condition.can_hold())
        scope.configurations.push_back(condition);
      if (partial) continue;
      for (const std::string& dtype : condition.tags(Category::dtype)) {
        const Value value = value_of(Category::dtype, to_lower(dtype));
        if (suspect.contains(value)) scope.dtypes.push_back(value);
      }
    }
  }
  return scope;
}

void record_seen_configurations(const Table& base, const std::set<Point>& points,
                                const std::set<Point>& listed, bool entries_change, TableEditor& editor) {
  const bool begins = base.seen.empty();
  if (begins && !(base.entries.empty() && entries_change)) return;
  std::vector<Condition> known;
  ValueSet known_dtypes;
  for (const auto& [condition, line] : base.seen) {
    if (condition.narrows(Category::dtype)) {
      known_dtypes = known_dtypes | condition.values(Category::dtype);
    } else {
      known.push_back(condition);
    }
  }
  const int after = begins ? static_cast<int>(base.lines.size()) : base.seen.back().line;
  if (begins) editor.insert_after(after, "# `assay update` keeps this table true for these configurations:");
  for (const Point& point : entries_change ? points : listed) {
    const auto is_it = [&](const Condition& other) { return stands_for(other, point, entries_change); };
    if (point[Category::device] == unknown || std::ranges::any_of(known, is_it)) continue;
    editor.insert_after(after, "# seen: " + known.emplace_back(configuration_of(point)).text());
  }
  ValueSet dtypes_seen;
  for (const Point& point : listed) dtypes_seen = dtypes_seen | ValueSet::only(point[Category::dtype]);
  const Words fresh = to_source(Category::dtype, dtypes_seen & ~known_dtypes & ~ValueSet::only(unknown));
  if (entries_change && !fresh.empty())
    editor.insert_after(after, fmt::format("# seen: {}", fmt::join(fresh, " ")));
  if (begins) editor.insert_after(after, "");
}

}  // namespace assay
