#include "harness/table/revision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "harness/base/error.hpp"
#include "harness/table/cover.hpp"

namespace assay {
namespace {

/// The layer that answers for a point: that of the entry that decided it, or else the base.
size_t home_of(const RequiredOutcome& outcome) {
  return outcome.decider != nullptr ? outcome.decider->layer : 0;
}

/// What to do with an entry that is right at some points and wrong at others.
enum class Method { narrow, add_exception };

/// Each step makes lines that hold at no point that requires another expectation. Such lines are
/// never wrong, so the steps come to an end.
class Reviser {
 public:
  Reviser(const std::string& case_name, std::span<const Entry* const> entries,
          std::span<const RequiredOutcome> outcomes, Method method)
      : case_name_(case_name),
        entries_(entries),
        required_(outcomes),
        may_except_(outcomes.size(), method == Method::add_exception) {
    for (const Entry* entry : entries) lines_.push_back({*entry, entry});
  }

  std::vector<Revised> run(bool sharpen) {
    const size_t max_steps = 4 * (required_.size() + lines_.size());
    for (size_t steps = 0; step(); ++steps) {
      if (steps < max_steps) continue;
      throw Error(fmt::format("cannot find entries for {} that fit its results", case_name_),
                  "Delete its entries, and update again.");
    }
    drop_needless_tags();
    drop_needless_lines();
    for (Revised& line : lines_) {
      if (line.result != nullptr || (sharpen && !attempts_under(line.entry).empty())) name_dtypes(line);
    }
    // Last, since the lines then differ from the required outcomes.
    if (sharpen) std::ranges::for_each(lines_, [&](Revised& line) { name_aspects(line); });
    return std::move(lines_);
  }

 private:
  /// For each required outcome, the entry that decides now.
  std::vector<const Entry*> deciders() const {
    std::vector<const Entry*> entries, found;
    for (const Revised& line : lines_) entries.push_back(&line.entry);
    for (const RequiredOutcome& outcome : required_) found.push_back(decide(entries, outcome.point));
    return found;
  }

  bool all_met() const { return std::ranges::equal(required_, deciders(), is_met); }

  bool step() {
    const auto now = deciders();
    std::vector<const RequiredOutcome*> unmet;
    for (size_t at = 0; at < required_.size(); ++at) {
      const RequiredOutcome& outcome = required_[at];
      if (is_met(outcome, now[at])) continue;
      if (now[at] != nullptr && !now[at]->name.is_glob && now[at]->layer >= home_of(outcome) &&
          (!may_except_[at] || decided_by(*now[at], now).empty())) {
        narrow(*now[at], now);
        return true;
      }
      if (unmet.empty() ||
          (outcome.expectation == unmet[0]->expectation && outcome.decider == unmet[0]->decider)) {
        unmet.push_back(&outcome);
      }
    }
    for (const RequiredOutcome* outcome : unmet) may_except_[outcome - required_.data()] = false;
    if (!unmet.empty() && !widen_for(unmet, now)) add_for(unmet, now);
    return !unmet.empty();
  }

  std::vector<Point> decided_by(const Entry& entry, const std::vector<const Entry*>& now) const {
    std::vector<Point> points;
    for (size_t at = 0; at < required_.size(); ++at) {
      if (now[at] == &entry && is_met(required_[at], &entry)) points.push_back(required_[at].point);
    }
    return points;
  }

  /// The points that an entry must stay clear of. Those of later layers are overridden there.
  std::vector<Point> barred_to(const Entry& entry) const {
    std::vector<Point> points;
    for (const RequiredOutcome& outcome : required_) {
      if (outcome.expectation != entry.expectation && home_of(outcome) <= entry.layer)
        points.push_back(outcome.point);
    }
    return points;
  }

  void insert(Revised line, const std::vector<Condition>& conditions) {
    const auto order = [](const Revised& other) { return std::pair(other.entry.layer, other.entry.line); };
    line.changed = true;
    for (const Condition& condition : conditions) {
      line.entry.condition = condition;
      lines_.insert(std::ranges::upper_bound(lines_, order(line), {}, order), line);
    }
  }

  void narrow(const Entry& entry, const std::vector<const Entry*>& now) {
    const std::vector<Point> kept = decided_by(entry, now);
    std::vector<Point> barred = barred_to(entry);
    // On a device where the entry is nowhere wrong, it stays as it is.
    std::set<Value> disturbed;
    for (size_t at = 0; at < required_.size(); ++at) {
      if (now[at] == &entry && !is_met(required_[at], &entry))
        disturbed.insert(required_[at].point[Category::device]);
    }
    std::erase_if(barred, [&](const Point& point) { return !disturbed.contains(point[Category::device]); });
    const auto pieces = cover(entry.condition, kept, barred, Unseen::keep);
    const auto place =
        std::ranges::find_if(lines_, [&](const Revised& line) { return &line.entry == &entry; });
    Revised line = std::move(*place);
    lines_.erase(place);
    insert(std::move(line), pieces);
  }

  /// Lets a line of the base that makes the same expectation take the points in, if one line can.
  bool widen_for(const std::vector<const RequiredOutcome*>& unmet, const std::vector<const Entry*>& now) {
    if (home_of(*unmet[0]) > 0) return false;
    for (Revised& line : lines_) {
      Entry& entry = line.entry;
      if (entry.layer > 0 || entry.name.is_glob || entry.expectation != unmet[0]->expectation) continue;
      const Condition base = Condition::of(entry.condition.tags(Category::device));
      if (!std::ranges::all_of(unmet,
                               [&](const RequiredOutcome* outcome) { return base.holds(outcome->point); }))
        continue;
      std::vector<Point> points = decided_by(entry, now);
      for (const RequiredOutcome* outcome : unmet) points.push_back(outcome->point);
      const auto wider = cover(base, points, barred_to(entry), Unseen::leave_out);
      if (wider.size() != 1 || !entry.condition.narrower_than(wider[0])) continue;
      entry.condition = wider[0];
      line.changed = true;
      if (line.result == nullptr) line.result = unmet[0]->result;
      return true;
    }
    return false;
  }

  void add_for(const std::vector<const RequiredOutcome*>& unmet, const std::vector<const Entry*>& now) {
    const RequiredOutcome& first = *unmet[0];
    const Entry* was = first.decider;
    // An entry that names other kinds hands on its place and its reason.
    const bool corrects = was != nullptr && !was->name.is_glob && was->expectation.action != Action::pass &&
                          first.expectation.action != Action::pass;
    Revised line{.source = corrects ? was : nullptr, .result = first.result};
    if (corrects) {
      line.entry = *was;
    } else {
      line.entry = {.name = {case_name_}, .layer = home_of(first), .line = std::numeric_limits<int>::max()};
    }
    line.entry.expectation = first.expectation;
    std::vector<Point> points;
    for (const RequiredOutcome* outcome : unmet) {
      points.push_back(outcome->point);
      const Entry* rival = now[outcome - required_.data()];
      if (rival == nullptr || rival->layer <= line.entry.layer) continue;
      line.entry.layer = rival->layer;
      line.entry.line = std::numeric_limits<int>::max();
      line.source = nullptr;
    }
    const Condition base = was != nullptr ? was->condition : Condition();
    insert(line, cover(base, points, barred_to(line.entry), Unseen::leave_out));
  }

  /// A line need not steer clear of a narrower one that overrides it anyway.
  void drop_needless_tags() {
    for (Revised& line : lines_) {
      if (!line.changed || line.entry.layer > 0) continue;
      Condition& condition = line.entry.condition;
      const Condition base = line.source != nullptr ? line.source->condition : Condition();
      Condition plain = base.with(Category::device, condition.tags(Category::device));
      const auto is_clear = [&](const Revised& other) {
        const Condition& theirs = other.entry.condition;
        return &other == &line || other.entry.layer > 0 || !theirs.overlaps(plain) ||
               (!other.changed && !other.entry.name.is_glob && theirs.narrower_than(plain));
      };
      if (!condition.narrower_than(plain) || !std::ranges::all_of(lines_, is_clear)) continue;
      std::swap(condition, plain);
      if (!all_met()) std::swap(condition, plain);
    }
  }

  /// Whether a line repeats one that changed, or is a `pass` with nothing left to override.
  bool is_needless(const Revised& line) const {
    const Entry& entry = line.entry;
    if (entry.name.is_glob) return false;
    const auto repeated_by = [&](const Revised& other) {
      return &other != &line && (line.changed || other.changed) && other.entry.layer == entry.layer &&
             other.entry.expectation == entry.expectation && entry.condition.within(other.entry.condition);
    };
    const auto overrides = [&](const Entry* other) {
      return other->expectation.action != Action::pass && other->condition.overlaps(entry.condition);
    };
    const auto is_seen = [&](const RequiredOutcome& outcome) {
      return outcome.result != nullptr && entry.condition.holds(outcome.point);
    };
    return std::ranges::any_of(lines_, repeated_by) ||
           (entry.expectation.action == Action::pass &&
            std::ranges::none_of(lines_, overrides, [](const Revised& other) { return &other.entry; }) &&
            (std::ranges::any_of(entries_, overrides) || std::ranges::any_of(required_, is_seen)));
  }

  void drop_needless_lines() {
    for (auto at = std::ssize(lines_) - 1; at >= 0; --at) {
      if (!is_needless(lines_[at])) continue;
      Revised line = std::move(lines_[at]);
      lines_.erase(lines_.begin() + at);
      if (!all_met()) lines_.insert(lines_.begin() + at, std::move(line));
    }
  }

  /// The failed attempts of the results that an entry decides.
  std::vector<FailureModes> attempts_under(const Entry& entry) const {
    const auto now = deciders();
    std::vector<FailureModes> attempts;
    for (size_t at = 0; at < required_.size(); ++at) {
      if (now[at] == &entry) std::ranges::copy(required_[at].attempts, std::back_inserter(attempts));
    }
    std::erase(attempts, FailureModes());
    return attempts;
  }

  /// So that the line does not hide the same failure at a dtype that the case gains later.
  void name_dtypes(Revised& line) {
    Entry& entry = line.entry;
    if (entry.name.is_glob || !entry.expectation.is_grave()) return;
    if (!entry.condition.values(Category::dtype).contains(unknown)) return;
    ValueSet seen;
    for (const Point& point : decided_by(entry, deciders()))
      seen = seen | ValueSet::only(point[Category::dtype]);
    if (seen.empty() || seen.contains(unknown)) return;
    Condition narrow = entry.condition.with(Category::dtype, to_source(Category::dtype, seen));
    // An exception to this line must stay the narrower of the two.
    const auto would_conflict = [&](const Revised& other) {
      const Condition& theirs = other.entry.condition;
      return other.entry.layer == entry.layer && !other.entry.name.is_glob &&
             theirs.narrower_than(entry.condition) && theirs.overlaps(narrow) &&
             !theirs.narrower_than(narrow);
    };
    if (std::ranges::any_of(lines_, would_conflict)) return;
    std::swap(entry.condition, narrow);
    if (all_met()) {
      line.changed = true;
    } else {
      std::swap(entry.condition, narrow);
    }
  }

  void name_aspects(Revised& line) const {
    if (line.entry.name.is_glob) return;
    const Expectation sharp = line.entry.expectation.with_aspects_of(attempts_under(line.entry));
    line.changed = line.changed || sharp != line.entry.expectation;
    line.entry.expectation = sharp;
  }

  const std::string& case_name_;
  std::span<const Entry* const> entries_;
  std::span<const RequiredOutcome> required_;
  std::vector<bool> may_except_;  ///< for each required outcome, and only once
  std::vector<Revised> lines_;
};

}  // namespace

std::vector<Revised> revise(const std::string& case_name, std::span<const Entry* const> entries,
                            std::span<const RequiredOutcome> outcomes, bool sharpen) {
  auto narrowed = Reviser(case_name, entries, outcomes, Method::narrow).run(sharpen);
  if (narrowed.size() <= entries.size() + 1) return narrowed;
  // Cutting one configuration out of many takes a line for each way in which the others differ.
  auto excepted = Reviser(case_name, entries, outcomes, Method::add_exception).run(sharpen);
  return excepted.size() < narrowed.size() ? std::move(excepted) : std::move(narrowed);
}

}  // namespace assay
