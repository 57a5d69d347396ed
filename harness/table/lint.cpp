#include "harness/table/lint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "harness/base/text.hpp"

namespace assay {
namespace {

/// Whether a condition asks for a GPU with what only a CPU has, or the reverse.
bool fits_no_device(const Condition& condition) {
  static const Condition on_cpu = Condition::of({"cpu", "!triton"});
  static const Condition on_gpu = [] {
    Words tags{"!cpu", "triton"};
    for (const std::string& isa : vector_isas) tags.push_back("!" + isa);
    return Condition::of(tags);
  }();
  return !condition.overlaps(on_cpu) && !condition.overlaps(on_gpu);
}

/// Whether `entry` holds wherever both others do.
bool settles(const Entry& entry, const Entry& one, const Entry& other) {
  const Condition& condition = entry.condition;
  return condition.narrower_than(one.condition) && condition.narrower_than(other.condition) &&
         std::ranges::all_of(categories, [&](Category category) {
           return (one.condition.values(category) & other.condition.values(category))
               .within(condition.values(category));
         });
}

/// Finds the name that a word is a misspelling of, in a time that does not grow with the number of names:
/// only those that share the most runs of three letters with the word are measured against it.
class NameIndex {
 public:
  void add(const std::string& name) {
    for (const std::string& trigram : trigrams_of(name)) holders_[trigram].push_back(names_.size());
    names_.push_back(name);
  }

  std::string nearest_to(const std::string& word) const {
    constexpr size_t most_holders = 200;  // A trigram that more names have says little.
    constexpr size_t most_measured = 16;
    std::unordered_map<size_t, int> shared;
    for (const std::string& trigram : trigrams_of(word)) {
      const auto found = holders_.find(trigram);
      if (found == holders_.end()) continue;
      const std::span<const size_t> holders = found->second;
      const bool is_common = holders.size() > most_holders;
      for (const size_t name : is_common ? holders.first(most_measured) : holders)
        shared[name] += is_common ? 1 : 8;
    }
    std::vector<std::tuple<int, ptrdiff_t, size_t>> ranked;
    ranked.reserve(shared.size());
    for (const auto& [name, weight] : shared)
      ranked.emplace_back(-weight, std::abs(std::ssize(names_[name]) - std::ssize(word)), name);
    const auto end = ranked.begin() + static_cast<ptrdiff_t>(std::min(ranked.size(), most_measured));
    std::ranges::partial_sort(ranked, end);
    Words candidates;
    for (auto at = ranked.begin(); at != end; ++at) candidates.push_back(names_[std::get<2>(*at)]);
    return nearest(word, candidates);
  }

 private:
  static std::set<std::string> trigrams_of(const std::string& name) {
    const std::string padded = "  " + to_lower(name) + "  ";
    std::set<std::string> trigrams;
    for (size_t at = 0; at + 3 <= padded.size(); ++at) trigrams.insert(padded.substr(at, 3));
    return trigrams;
  }

  Words names_;
  std::unordered_map<std::string, std::vector<size_t>> holders_;
};

class Linter {
 public:
  Linter(const Expectations& expectations, const KnownCases& cases, bool all_listed)
      : expectations_(expectations) {
    if (all_listed) listed_.insert(CaseOrigin::all);
    for (const auto& [name, known] : cases) {
      names_.add(name);
      has_users_cases_ |= known.origin != CaseOrigin::bundled;
      if (all_listed) listed_.insert(known.origin);
      for (const Entry* entry : expectations.entries_for(name)) {
        if (!overlap(entry->origin, known.origin)) continue;
        matched_[entry].dtypes.insert(known.dtypes.begin(), known.dtypes.end());
        matched_[entry].marked |= known.marked;
      }
    }
  }

  std::vector<Complaint> run() {
    for (size_t layer = 0; layer < expectations_.tables().size(); ++layer) {
      const Table& table = expectations_.tables()[layer];
      for (const Problem& problem : table.problems) complaints_.push_back({problem, layer});
      for (const Entry& entry : table.entries) {
        const bool stays = check_name(entry) && check_tags(entry) && check_rivals(entry);
        if (stays && entry.reason.empty()) {
          complain(entry, entry.expectation_span, "the entry has no reason", "Say why, after a #.");
        }
      }
    }
    std::ranges::stable_sort(complaints_, {}, [](const Complaint& complaint) {
      return std::pair(complaint.layer, complaint.problem.line);
    });
    return std::move(complaints_);
  }

 private:
  void complain(const Entry& entry, Span span, std::string message, std::string hint,
                bool removable = false) {
    const Table& table = expectations_.tables()[entry.layer];
    complaints_.push_back(
        {table.problem_at(entry.line, span, std::move(message), std::move(hint)), entry.layer, removable});
  }

  bool check_name(const Entry& entry) {
    if (matched_.contains(&entry)) return true;
    if (!listed_.contains(entry.origin)) return false;
    const std::string guess = names_.nearest_to(entry.name.text);
    // The user's cases may not have been named, and the tests of a program, "train.step", cannot be listed.
    const bool is_certain =
        entry.origin == CaseOrigin::bundled || (has_users_cases_ && !contains(entry.name.text, "."));
    complain(entry, entry.name_span, fmt::format("no case matches '{}'", entry.name.text),
             guess.empty() ? "Delete the entry, or name the file of its case: assay lint PATH."
                           : fmt::format("Did you mean {}?", name_to_source(guess)),
             guess.empty() && is_certain);
    return false;
  }

  bool check_tags(const Entry& entry) {
    const Condition& condition = entry.condition;
    const std::set<std::string>& own = matched_.at(&entry).dtypes;
    const auto admits = [&](const std::string& dtype) {
      const Value value = value_of(Category::dtype, dtype);
      return value == unknown || condition.values(Category::dtype).contains(value);
    };
    std::string why;
    if (!condition.can_hold()) {
      why = "its tags rule each other out";
    } else if (fits_no_device(condition)) {
      why = "its devices have no such compiler or vector ISA";
    } else if (!own.empty() && std::ranges::none_of(own, admits)) {
      why = fmt::format("the case runs only in {}", fmt::join(own, ", "));
    } else {
      return true;
    }
    complain(entry, entry.tags_span, "the entry can never apply: " + why, "Fix its tags, or delete it.");
    return false;
  }

  bool check_rivals(const Entry& entry) {
    auto others = expectations_.entries_for(entry.name.text);
    std::erase_if(others, [&](const Entry* other) { return !overlap(other->origin, entry.origin); });
    const auto is_namesake = [&](const Entry* other) {
      return other->name.is_glob == entry.name.is_glob &&
             (!entry.name.is_glob || other->name.text == entry.name.text);
    };
    for (const Entry* other : others) {
      if (other == &entry || !other->condition.overlaps(entry.condition)) continue;
      if (other->layer > entry.layer && (is_namesake(other) || !entry.name.is_glob) &&
          entry.condition.within(other->condition)) {
        complain(entry, entry.name_span,
                 fmt::format("the entry can never apply: {}:{} overrides all of it",
                             expectations_.cite(*other).file, other->line),
                 "Delete one of the two, or narrow the later one.");
        return false;
      }
      if (other->layer != entry.layer || other->line > entry.line || !is_namesake(other)) continue;
      const auto is_settler = [&](const Entry* third) {
        return third->layer == entry.layer && is_namesake(third) && settles(*third, entry, *other);
      };
      if (!check_pair(entry, *other, std::ranges::any_of(others, is_settler))) return false;
    }
    const auto is_overridden = [&](const Entry* other) {
      return other->expectation.action != Action::pass && other->condition.overlaps(entry.condition);
    };
    if (entry.expectation.action != Action::pass || entry.name.is_glob || matched_.at(&entry).marked ||
        std::ranges::any_of(others, is_overridden))
      return true;
    complain(entry, entry.expectation_span, "this pass overrides no entry", "Delete it.", true);
    return false;
  }

  bool check_pair(const Entry& entry, const Entry& earlier, bool settled) {
    const bool inside = entry.condition.within(earlier.condition);
    const bool around = earlier.condition.within(entry.condition);
    const Span span{entry.name_span.from, entry.expectation_span.to};
    if (entry.expectation == earlier.expectation && inside && around) {
      complain(entry, span, fmt::format("a duplicate of line {}", earlier.line), "Delete one of the two.",
               entry.origin == earlier.origin && (entry.reason.empty() || entry.reason == earlier.reason));
      return false;
    }
    if (entry.expectation == earlier.expectation || inside != around || settled) return true;
    complain(entry, span,
             fmt::format("a conflict with line {}, which says {}", earlier.line, earlier.expectation.text()),
             "Both hold for some configuration, and neither is narrower. Add a tag to one, or delete it.");
    return false;
  }

  const Expectations& expectations_;
  NameIndex names_;
  bool has_users_cases_ = false;
  std::set<CaseOrigin> listed_;                          ///< of the entries whose names can be checked
  std::unordered_map<const Entry*, KnownCase> matched_;  ///< the cases that an entry matches, as one
  std::vector<Complaint> complaints_;
};

}  // namespace

std::vector<Complaint> lint_tables(const Expectations& expectations, const KnownCases& cases,
                                   bool all_listed) {
  return Linter(expectations, cases, all_listed).run();
}

std::vector<TableChange> fix_tables(const Expectations& expectations,
                                    const std::vector<Complaint>& complaints) {
  std::vector<TableChange> changes;
  for (const Table& table : expectations.tables()) {
    TableEditor editor(table);
    for (const Complaint& complaint : complaints) {
      if (complaint.removable && complaint.layer == changes.size())
        editor.replace(complaint.problem.line, {});
    }
    changes.push_back({table.path, table.text(), editor.text()});
  }
  return changes;
}

}  // namespace assay
