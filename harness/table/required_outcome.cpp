#include "harness/table/required_outcome.hpp"

#include <algorithm>
#include <map>

namespace assay {
namespace {

Expectation expectation_of(const Entry* entry) {
  return entry != nullptr ? entry->expectation : Expectation();
}

bool can_be_sharpened(const Entry* entry) {
  return entry != nullptr && entry->expectation.is_blunt() && !entry->name.is_glob;
}

/// A value that stands for a set: the lowest, or the highest of versions that have no lower bound.
Value typical(Category category, const ValueSet& values) {
  const auto [from, to] = values.ranges()[0];
  const bool versioned = category == Category::compiler || category == Category::torch;
  const auto [first, last] = family_of(from);
  return versioned && from == first + 1 && to < last ? to - 1 : from;
}

/// The nearest point at which the condition holds.
Point moved_into(const Condition& condition, Point point) {
  for (const Category category : categories) {
    const ValueSet& values = condition.values(category);
    if (!values.contains(point[category])) point[category] = typical(category, values);
  }
  return point;
}

/// The like of a result in a configuration of the scope. What the result leaves open stays open.
Point counterpart(const Point& point, const Condition& configuration) {
  Point moved = moved_into(configuration, point);
  for (const Category category : {Category::compiler, Category::isa, Category::torch}) {
    if (point[category] == unknown) moved[category] = unknown;
  }
  if (family_of(moved[Category::compiler]).from == point[Category::compiler]) {
    moved[Category::compiler] = point[Category::compiler];
  }
  if (!configuration.narrows(Category::platform)) moved[Category::platform] = unknown;
  if (!configuration.narrows(Category::wrapper))
    moved[Category::wrapper] = value_of(Category::wrapper, "python");
  return moved;
}

class Defence {
 public:
  Defence(std::vector<RequiredOutcome>& outcomes, std::span<const Entry* const> entries)
      : required_(outcomes), entries_(entries) {
    for (const RequiredOutcome& outcome : outcomes) seen_.push_back(outcome.point);
    taken_.insert(seen_.begin(), seen_.end());
  }

  /// Where a case has no entry on a device, nothing is known of it there,
  /// and a failure is taken to be general.
  void add_if_known(const Point& point) {
    const auto is_here = [&](const Entry* entry) {
      return !entry->name.is_glob &&
             entry->condition.values(Category::device).contains(point[Category::device]);
    };
    if (std::ranges::any_of(entries_, is_here) || decide(entries_, point) != nullptr) add(point);
  }

  void add_configurations(const std::vector<Condition>& configurations) {
    for (const Condition& configuration : configurations) {
      for (const Point& point : seen_) {
        const Point moved = counterpart(point, configuration);
        const auto stands_for_it = [&](const Point& other) {
          return is_same_test(other, moved) && counterpart(other, configuration) == other;
        };
        if (std::ranges::none_of(seen_, stands_for_it)) add_if_known(moved);
      }
    }
  }

  void add_other_compiler() {
    for (const std::string family : {"gcc", "clang"}) {
      const Condition configuration = Condition::of({"cpu", family});
      for (const Point& point : seen_) {
        const Point moved = moved_into(configuration, point);
        if (point[Category::compiler] == unknown || !is_same_test(moved, point)) continue;
        const auto stands_for_it = [&](const Point& other) {
          return is_same_test(other, point) && configuration.holds(other);
        };
        if (std::ranges::none_of(seen_, stands_for_it) && decide(entries_, moved) != nullptr) add(moved);
      }
    }
  }

  /// A run on Windows or under a sanitizer alone says nothing about a plain one.
  void add_plain_platform() {
    for (const Point& point : seen_) {
      const auto is_plain = [&](const Point& other) {
        return is_same_test(other, point) && counterpart(other, {}) == other;
      };
      if (std::ranges::none_of(seen_, is_plain)) add(counterpart(point, {}));
    }
  }

  void add_dtypes(std::vector<Value> missing) {
    if (std::ranges::count(missing, unknown) > 0) {
      // "Any other dtype" cannot stand for one that an entry tells apart.
      for (const Entry* entry : entries_) {
        for (const Tag& tag : entry->condition.tags()) {
          if (tag.category == Category::dtype) missing.push_back(tag.values.ranges()[0].from);
        }
      }
    }
    for (Point point : std::vector(taken_.begin(), taken_.end())) {
      for (const Value dtype : missing) {
        point[Category::dtype] = dtype;
        const auto has_it = [&](const Point& other) { return is_same_test(other, point); };
        if (std::ranges::none_of(seen_, has_it)) add_if_known(point);
      }
    }
  }

  /// Each device that an entry covers and each tag that it names, unless a point is there already.
  void add_named(const Entry& entry) {
    const Condition& condition = entry.condition;
    for (const std::string& device : devices) {
      if (!condition.values(Category::device).contains(value_of(Category::device, device))) continue;
      const Condition here = condition.with(Category::device, {device});
      add_witnesses(entry, here);
      for (const Tag& tag : condition.tags()) {
        if (tag.negated || tag.category == Category::device) continue;
        const Condition choice = here.with(tag.category, {tag.text});
        if (choice.narrower_than(here)) add_witnesses(entry, choice);
      }
    }
  }

 private:
  static bool is_same_test(const Point& one, const Point& other) {
    return one[Category::device] == other[Category::device] && one[Category::dtype] == other[Category::dtype];
  }

  void add_witnesses(const Entry& entry, const Condition& part) {
    const auto speaks_for_it = [&](const RequiredOutcome& outcome) {
      return part.holds(outcome.point) && outcome.decider == &entry;
    };
    if (!part.can_hold() || std::ranges::any_of(required_, speaks_for_it)) return;
    for (const Point& point : seen_) {
      const Point moved = moved_into(part, point);
      if (decide(entries_, moved) == &entry) add(moved);
    }
  }

  void add(const Point& point) {
    if (!taken_.insert(point).second) return;
    const Entry* decider = decide(entries_, point);
    required_.push_back(
        {point, can_be_sharpened(decider) ? sharpened(*decider, point) : expectation_of(decider), decider});
  }

  /// The kinds that all results under an entry agree on hold for the rest of their device too. A wrong
  /// result or a crash says nothing about another dtype.
  Expectation sharpened(const Entry& entry, const Point& point) const {
    std::optional<Expectation> shared;
    bool is_seen = false;
    for (const RequiredOutcome& outcome : std::span(required_).first(seen_.size())) {
      if (outcome.decider != &entry || outcome.point[Category::device] != point[Category::device]) continue;
      is_seen = is_seen || is_same_test(outcome.point, point);
      if (outcome.expectation.action != Action::xfail || (shared && *shared != outcome.expectation))
        return entry.expectation;
      shared = outcome.expectation;
    }
    return shared && (is_seen || !shared->is_grave()) ? *shared : entry.expectation;
  }

  std::vector<RequiredOutcome>& required_;
  std::span<const Entry* const> entries_;
  std::vector<Point> seen_;
  std::set<Point> taken_;
};

}  // namespace

std::vector<RequiredOutcome> required_outcomes_of(std::span<const Result* const> results,
                                                  std::span<const Entry* const> entries) {
  struct Seen {
    std::vector<FailureModes> attempts;
    const Result* result = nullptr;
  };
  std::map<Point, Seen> by_point;
  for (const Result* result : results) {
    const Point point = point_of(result->configuration);
    Seen& seen = by_point[point];
    std::ranges::copy(modes_of(*result, expectation_of(decide(entries, point))),
                      std::back_inserter(seen.attempts));
    // A line with only the required fields has no other way to say that an attempt passed.
    if (result->verdict == Verdict::flaky && result->attempts.empty()) seen.attempts.emplace_back();
    if (seen.result == nullptr || seen.result->failures.empty()) seen.result = result;
  }
  std::vector<RequiredOutcome> outcomes;
  for (const auto& [point, seen] : by_point) {
    const Entry* decider = decide(entries, point);
    Expectation expectation = expectation_of(decider);
    if (!expectation.accepts(seen.attempts) || can_be_sharpened(decider)) {
      const Expectation needed = Expectation::of(seen.attempts);
      // No run shows that a test has stopped being flaky, so such an entry only gains kinds.
      if (expectation.action == Action::flaky) {
        expectation.groups.insert(needed.groups.begin(), needed.groups.end());
      } else {
        expectation = needed;
      }
    }
    outcomes.push_back({point, std::move(expectation), decider, seen.result, seen.attempts});
  }
  return outcomes;
}

bool is_met(const RequiredOutcome& outcome, const Entry* decider) {
  return decider != nullptr ? outcome.expectation == decider->expectation
                            : outcome.expectation.action == Action::pass;
}

void defend_the_rest(std::vector<RequiredOutcome>& outcomes, std::span<const Entry* const> entries,
                     std::span<const Result* const> not_run, const Scope& scope,
                     const std::string& case_name) {
  Defence defence(outcomes, entries);
  for (const Result* result : not_run) {
    const Point point = point_of(result->configuration);
    if (decide(entries, point) != nullptr) defence.add_if_known(point);
  }
  if (scope.configurations.empty()) defence.add_other_compiler();
  defence.add_configurations(scope.configurations);
  defence.add_plain_platform();
  std::vector<Value> missing = scope.dtypes;
  if (const auto own = scope.left_out.find(case_name); own != scope.left_out.end())
    missing.insert(missing.end(), own->second.begin(), own->second.end());
  defence.add_dtypes(missing);
  for (const Entry* entry : entries) defence.add_named(*entry);
}

}  // namespace assay
