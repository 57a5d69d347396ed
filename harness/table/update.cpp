#include "harness/table/update.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "harness/base/error.hpp"
#include "harness/table/draft.hpp"
#include "harness/table/revision.hpp"
#include "harness/table/seen_configurations.hpp"

namespace assay {
namespace {

struct CaseResults {
  std::string name;
  CaseOrigin origin = CaseOrigin::all;
  std::vector<const Result*> ran;
  std::vector<const Result*> not_run;
};

/// The kinds that a line expects here, in some aspect, and that were not expected here before.
Kinds new_kinds_of(const Revised& line) {
  const bool same_expectation = line.source != nullptr && line.source->expectation == line.entry.expectation;
  const FailureModes before =
      line.source != nullptr && !same_expectation ? line.source->expectation.modes() : FailureModes();
  Kinds kinds;
  for (const FailureMode& mode : line.entry.expectation.modes()) {
    if (std::ranges::none_of(before, [&](const FailureMode& old) { return old.fits(mode); }))
      kinds.insert(mode.kind);
  }
  return kinds;
}

/// What decorators on the case expect, as globs before the first line: each entry overrides them, and
/// no update changes them.
std::vector<Entry> marks_of(const CaseResults& results) {
  std::vector<Entry> marks;
  for (const Result* result : results.ran) {
    if (result->marked_xfail.empty()) continue;
    const Point point = point_of(result->configuration);
    if (std::ranges::any_of(marks, [&](const Entry& mark) { return mark.condition.holds(point); })) continue;
    Condition condition;
    for (const Category category : {Category::device, Category::dtype}) {
      condition = condition.with(category, to_source(category, ValueSet::only(point[category])));
    }
    marks.push_back({Name::bare("*"), condition, Expectation::any_of(result->marked_xfail)});
  }
  return marks;
}

class Updater {
 public:
  Updater(const Expectations& expectations, std::span<const StoredRun> runs, bool sharpen)
      : expectations_(expectations), runs_(runs), sharpen_(sharpen), scope_(scope_of(expectations, runs)) {
    for (const Table& table : expectations.tables()) editors_.emplace_back(table);
  }

  Update run() {
    for (const CaseResults& results : by_case()) update_case(results);
    const bool entries_change =
        !additions_.empty() || std::ranges::any_of(editors_, &TableEditor::has_changes);
    // Before the entries, for in a new table both go to the end.
    record_seen_configurations(expectations_.tables().at(0), points_, listed_, entries_change, editors_[0]);
    for (const auto& [entry, neighbour] : additions_) editors_[entry.layer].add(entry, neighbour);
    for (size_t layer = 0; layer < editors_.size(); ++layer) {
      const Table& table = expectations_.tables()[layer];
      update_.changes.push_back({table.path, table.text(), editors_[layer].text()});
    }
    return std::move(update_);
  }

 private:
  std::vector<CaseResults> by_case() {
    std::vector<CaseResults> cases;
    std::map<std::pair<std::string_view, CaseOrigin>, size_t> places;
    std::unordered_map<std::string_view, CaseOrigin> origins;
    const bool has_sections = std::ranges::any_of(editors_, &TableEditor::has_sections);
    for (const StoredRun& run : runs_) {
      for (const Result& result : run.results) {
        const auto [origin, is_new_file] = origins.try_emplace(result.file_to_run(), CaseOrigin::all);
        if (is_new_file && has_sections) origin->second = origin_of(result.file_to_run());
        const auto [place, is_new] = places.try_emplace({result.case_name, origin->second}, cases.size());
        if (is_new) cases.push_back({result.case_name, origin->second});
        const bool broken = std::ranges::any_of(
            attempts_of(result), [](const Kinds& failures) { return failures.contains(Kind::case_error); });
        if (broken) update_.case_errors.push_back(&result);
        CaseResults& results = cases[place->second];
        (broken || !result.skip_reason.empty() ? results.not_run : results.ran).push_back(&result);
      }
    }
    std::ranges::stable_sort(cases, {}, &CaseResults::name);
    return cases;
  }

  void update_case(const CaseResults& results) {
    const std::vector<Entry> marks = marks_of(results);
    auto entries = expectations_.entries_for(results.name);
    std::erase_if(entries, [&](const Entry* entry) { return !overlap(entry->origin, results.origin); });
    for (const Entry& mark : marks) entries.insert(entries.begin(), &mark);
    std::vector<RequiredOutcome> outcomes = required_outcomes_of(results.ran, entries);
    for (const RequiredOutcome& outcome : outcomes) {
      points_.insert(outcome.point);
      if (outcome.expectation.action != Action::pass) listed_.insert(outcome.point);
    }
    const auto can_stay = [&](const RequiredOutcome& outcome) {
      return is_met(outcome, outcome.decider) && !(sharpen_ && outcome.expectation.is_grave());
    };
    if (std::ranges::all_of(outcomes, can_stay)) return;
    defend_the_rest(outcomes, entries, results.not_run, scope_, results.name);
    std::vector<Revised> lines = revise(results.name, entries, outcomes, sharpen_);
    for (Revised& line : lines) {
      if (line.result == nullptr) continue;
      const Expectation* was = line.source != nullptr ? &line.source->expectation : nullptr;
      if (line.entry.reason.empty()) {
        line.entry.reason = draft_reason(*line.result);
      } else if (was != nullptr && !was->is_blunt() && *was != line.entry.expectation) {
        append_once(update_.doubted, results.name);
      }
      const Kinds fresh = new_kinds_of(line);
      if (std::ranges::any_of(fresh, is_grave)) append_once(update_.grave, line.result);
      if (fresh.contains(Kind::timeout)) append_once(update_.timeouts, line.result);
    }
    for (const Entry* entry : entries) {
      if (!entry->name.is_glob) rewrite(*entry, lines);
    }
    for (Revised& line : lines) {
      line.entry.origin = results.origin;
      if (line.source == nullptr) add(line.entry, entries);
    }
  }

  template <typename Item>
  static void append_once(std::vector<Item>& items, const Item& item) {
    if (items.empty() || items.back() != item) items.push_back(item);
  }

  void rewrite(const Entry& source, const std::vector<Revised>& lines) {
    TableEditor& editor = editors_[source.layer];
    std::vector<std::string> texts;
    for (const Revised& line : lines) {
      if (line.source != &source) continue;
      texts.push_back(line.changed ? editor.rewritten(source, line.entry)
                                   : expectations_.tables()[source.layer].text_of(source));
    }
    if (texts == std::vector{expectations_.tables()[source.layer].text_of(source)}) return;
    ++(texts.empty() ? update_.removed : update_.rewritten);
    if (editor.replace(source.line, std::move(texts))) return;
    throw Error(fmt::format("{}:{}: this entry stands for two cases whose names differ only in letter case",
                            expectations_.cite(source).file, source.line),
                "Put its name in quotes.");
  }

  void add(const Entry& entry, const std::vector<const Entry*>& entries) {
    const Entry* neighbour = nullptr;
    for (const Entry* other : entries) {
      if (other->layer == entry.layer && !other->name.is_glob) neighbour = other;
    }
    additions_.emplace_back(entry, neighbour);
    ++update_.added;
  }

  const Expectations& expectations_;
  std::span<const StoredRun> runs_;
  bool sharpen_;
  Scope scope_;
  std::vector<TableEditor> editors_;
  std::vector<std::pair<Entry, const Entry*>> additions_;
  std::set<Point> points_;
  std::set<Point> listed_;
  Update update_;
};

}  // namespace

Update update_tables(const Expectations& expectations, std::span<const StoredRun> runs, bool sharpen) {
  return Updater(expectations, runs, sharpen).run();
}

}  // namespace assay
