#include "harness/table/expectations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "harness/base/text.hpp"

namespace assay {
namespace {

using EntriesByText = std::unordered_map<std::string, std::vector<const Entry*>>;

void append_found(const EntriesByText& entries, const std::string& key, std::vector<const Entry*>& found) {
  const auto place = entries.find(key);
  if (place != entries.end()) found.insert(found.end(), place->second.begin(), place->second.end());
}

std::pair<size_t, bool> rank_of(const Entry& entry) { return {entry.layer, !entry.name.is_glob}; }

bool is_narrower(const Entry& entry, const Entry& other) {
  if (!entry.name.is_glob || entry.name.text == other.name.text) {
    return entry.condition.narrower_than(other.condition);
  }
  // A glob that matches another's very text matches all that the other does, but for ? against *.
  return other.name.matches(entry.name.text) && !entry.name.matches(other.name.text) &&
         entry.condition.within(other.condition);
}

/// A run with --static checks for no dynamic code, so an entry that only expects such failures is not for it.
bool cannot_show(const Entry& entry, const Point& point) {
  static const Value static_shapes = value_of(Category::platform, "static");
  if ((point[Category::platform] & static_shapes) == 0) return false;
  const auto needs_dynamic = [](const FailureModes& group) {
    return std::ranges::any_of(group, is_about_dynamic_code, &FailureMode::kind);
  };
  return !entry.expectation.groups.empty() && std::ranges::all_of(entry.expectation.groups, needs_dynamic);
}

Verdict verdict_of(const Expectation& expectation, std::span<const Kinds> attempts, bool accepted) {
  if (disagree(attempts)) return Verdict::flaky;
  if (attempts[0].empty()) return accepted ? Verdict::pass : Verdict::xpass;
  if (accepted) return Verdict::xfail;
  return expectation.action == Action::xfail || expectation.action == Action::flaky ? Verdict::wrong_failure
                                                                                    : Verdict::fail;
}

}  // namespace

/// Globs by their longest literal piece, so that a look-up does not try them all.
class GlobIndex {
 public:
  void add(const std::string& glob, const Entry& entry) {
    std::string longest;
    for (const std::string& piece : split(replace_all(glob, "?", "*"), '*')) {
      if (piece.size() > longest.size()) longest = piece;
    }
    lengths_.insert(longest.size());
    by_piece_[longest].push_back(&entry);
  }

  /// Adds candidates, some of them twice.
  void find(const std::string& name, std::vector<const Entry*>& found) const {
    for (const size_t length : lengths_) {
      const size_t last = length == 0 ? 0 : name.size();
      for (size_t at = 0; at + length <= last; ++at) append_found(by_piece_, name.substr(at, length), found);
    }
  }

 private:
  std::set<size_t> lengths_;
  EntriesByText by_piece_;
};

struct Expectations::Index {
  std::vector<Table> tables;
  std::vector<std::string> files;
  EntriesByText by_name;
  GlobIndex globs;

  void add(const std::string& text, const Entry& entry) {
    if (entry.name.is_glob) {
      globs.add(text, entry);
    } else {
      by_name[text].push_back(&entry);
    }
  }
};

Expectations Expectations::load(const std::vector<fs::path>& files) {
  std::vector<Table> tables;
  for (const fs::path& file : files) tables.emplace_back(Table::read(file)).require_valid();
  return Expectations(std::move(tables));
}

Expectations::Expectations(std::vector<Table> tables) {
  auto index = std::make_shared<Index>();
  index->tables = std::move(tables);
  for (size_t layer = 0; layer < index->tables.size(); ++layer) {
    index->files.push_back(display_path(index->tables[layer].path));
    for (Entry& entry : index->tables[layer].entries) {
      entry.layer = layer;
      index->add(entry.name.text, entry);
      if (entry.name.folds) index->add(to_lower(entry.name.text), entry);
    }
  }
  index_ = std::move(index);
}

bool Expectations::skips(const Result& result) const {
  const Entry* entry = decide(entries_judging(result), point_of(result.configuration));
  return entry != nullptr && entry->expectation.action == Action::skip;
}

void Expectations::judge(Result& result) const {
  const Entry* entry = decide(entries_judging(result), point_of(result.configuration));
  const bool marked = !result.marked_xfail.empty();
  const Expectation unlisted = marked ? Expectation::any_of(result.marked_xfail) : Expectation();
  // An imported entry names no kind, and must not hide a wrong result that the mark behind it would not.
  const bool goes_by_mark = entry == nullptr || (marked && entry->expectation.is_blunt());
  const Expectation& expectation = goes_by_mark ? unlisted : entry->expectation;
  const auto attempts = attempts_of(result);
  const bool accepted = expectation.accepts(modes_of(result, expectation));
  if (expectation.action == Action::skip && accepted) {
    result.skip_reason = entry->reason.empty() ? "the table says skip" : entry->reason;
  }
  const bool ran = result.skip_reason.empty();
  result.verdict = ran ? verdict_of(expectation, attempts, accepted) : Verdict::skip;
  result.expected = accepted || !ran;
  result.entry.reset();
  if (entry != nullptr && (ran || expectation.action == Action::skip)) result.entry = cite(*entry);
  if (entry == nullptr && marked && ran) {
    result.entry = {display_path(result.file), result.line, unlisted.text(),
                    "a decorator marks it as failing"};
  }
}

const std::vector<Table>& Expectations::tables() const { return index_->tables; }

std::vector<const Entry*> Expectations::entries_for(const std::string& case_name) const {
  std::vector<const Entry*> found;
  index_->globs.find(case_name, found);
  std::erase_if(found, [&](const Entry* entry) { return !entry->name.matches(case_name); });
  append_found(index_->by_name, case_name, found);
  std::ranges::sort(found, {}, [](const Entry* entry) { return std::pair(entry->layer, entry->line); });
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<const Entry*> Expectations::entries_judging(const Result& result) const {
  std::vector<const Entry*> found = entries_for(result.case_name);
  // Finding the origin reads files.
  if (std::ranges::all_of(found, [](const Entry* entry) { return entry->origin == CaseOrigin::all; }))
    return found;
  const CaseOrigin origin = origin_of(result.file_to_run());
  std::erase_if(found, [&](const Entry* entry) { return !overlap(entry->origin, origin); });
  return found;
}

EntryCitation Expectations::cite(const Entry& entry) const {
  const std::string text(trim(tables()[entry.layer].text_of(entry)));
  return {index_->files[entry.layer], entry.line, text, entry.reason};
}

const Entry* decide(std::span<const Entry* const> entries, const Point& point) {
  std::vector<const Entry*> rivals;
  for (const Entry* entry : entries) {
    if (!entry->condition.holds(point) || cannot_show(*entry, point)) continue;
    if (!rivals.empty() && rank_of(*entry) < rank_of(*rivals[0])) continue;
    if (!rivals.empty() && rank_of(*entry) > rank_of(*rivals[0])) rivals.clear();
    rivals.push_back(entry);
  }
  for (auto last = rivals.rbegin(); last != rivals.rend(); ++last) {
    const auto beats = [&](const Entry* rival) { return rival != *last && is_narrower(*rival, **last); };
    if (std::ranges::none_of(rivals, beats)) return *last;
  }
  return rivals.empty() ? nullptr : rivals.back();
}

std::string why_not(const Entry& entry, const Entry* winner, const Point& point) {
  for (const Category category : categories) {
    if (entry.condition.values(category).contains(point[category])) continue;
    return fmt::format("it is for {}", fmt::join(entry.condition.tags(category), " "));
  }
  if (cannot_show(entry, point)) return "--static checks for no dynamic code";
  if (winner->layer > entry.layer) return "a later table overrides it";
  if (rank_of(*winner) > rank_of(entry)) return "a name beats a glob";
  if (is_narrower(*winner, entry)) return fmt::format("line {} is narrower", winner->line);
  return winner->line > entry.line ? fmt::format("line {} comes later", winner->line)
                                   : "a narrower line overrides it";
}

}  // namespace assay
