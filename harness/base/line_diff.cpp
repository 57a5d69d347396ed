#include "harness/base/line_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "harness/base/text.hpp"

namespace assay {
namespace {

using Change = DiffLine::Change;
using Lines = std::vector<std::string_view>;

/// A place in each text.
struct Place {
  int before = 0;
  int after = 0;
};

/// Finds the lines that both texts keep: patience diff, and Myers's between its anchors.
class Matcher {
 public:
  Matcher(const Lines& before, const Lines& after) : before_(before), after_(after) {}

  std::vector<Place> run() {
    match({}, {static_cast<int>(before_.size()), static_cast<int>(after_.size())}, 0);
    std::ranges::sort(kept_, {}, &Place::before);
    return std::move(kept_);
  }

 private:
  // Past these limits a stretch counts as replaced, which bounds the time on any input.
  static constexpr int max_depth = 8;
  static constexpr int max_edits = 1000;

  void match(Place from, Place to, int depth) {
    const auto both_left = [&] { return from.before < to.before && from.after < to.after; };
    while (both_left() && before_[from.before] == after_[from.after])
      kept_.push_back({from.before++, from.after++});
    while (both_left() && before_[to.before - 1] == after_[to.after - 1])
      kept_.push_back({--to.before, --to.after});
    if (!both_left()) return;
    const std::vector<Place> found = depth < max_depth ? anchors(from, to) : std::vector<Place>();
    if (found.empty()) {
      match_by_edits(from, to);
      return;
    }
    for (const Place anchor : found) {
      match(from, anchor, depth + 1);
      kept_.push_back(anchor);
      from = {anchor.before + 1, anchor.after + 1};
    }
    match(from, to, depth + 1);
  }

  /// The longest run, in order on both sides, of lines that occur once on each.
  std::vector<Place> anchors(Place from, Place to) const {
    struct Occurrences {
      Place count;
      int place_after = 0;
    };
    std::unordered_map<std::string_view, Occurrences> seen;
    for (int at = from.before; at < to.before; ++at) ++seen[before_[at]].count.before;
    for (int at = from.after; at < to.after; ++at) {
      Occurrences& line = seen[after_[at]];
      ++line.count.after;
      line.place_after = at;
    }
    std::vector<Place> unique;
    std::vector<int> previous, tails;
    for (int at = from.before; at < to.before; ++at) {
      const Occurrences& line = seen[before_[at]];
      if (line.count.before != 1 || line.count.after != 1) continue;
      auto tail =
          std::ranges::lower_bound(tails, line.place_after, {}, [&](int i) { return unique[i].after; });
      previous.push_back(tail == tails.begin() ? -1 : *(tail - 1));
      (tail == tails.end() ? tails.emplace_back() : *tail) = static_cast<int>(unique.size());
      unique.push_back({at, line.place_after});
    }
    std::vector<Place> run;
    for (int at = tails.empty() ? -1 : tails.back(); at >= 0; at = previous[at]) run.push_back(unique[at]);
    std::ranges::reverse(run);
    return run;
  }

  void match_by_edits(Place from, Place to) {
    const int width = to.before - from.before;
    const int height = to.after - from.after;
    // reach[edits][added]: how many old lines that many edits get through, `added` of them additions.
    std::vector<std::vector<int>> reach;
    const auto by_adding = [&](int edits, int added) {
      return added == edits || (added > 0 && reach[edits - 1][added - 1] > reach[edits - 1][added]);
    };
    const auto start = [&](int edits, int added) {
      return edits == 0                ? 0
             : by_adding(edits, added) ? reach[edits - 1][added - 1]
                                       : reach[edits - 1][added] + 1;
    };
    const auto keep_path = [&](int edits, int added) {
      for (; edits >= 0; --edits) {
        for (int x = start(edits, added); x < reach[edits][added]; ++x) {
          kept_.push_back({from.before + x, from.after + x + 2 * added - edits});
        }
        if (by_adding(edits, added)) --added;
      }
    };
    for (int edits = 0; edits <= max_edits; ++edits) {
      reach.emplace_back(edits + 1);
      for (int added = 0; added <= edits; ++added) {
        int x = start(edits, added);
        int y = x + 2 * added - edits;
        for (; x < width && y < height && before_[from.before + x] == after_[from.after + y]; ++y) ++x;
        reach[edits][added] = x;
        if (x < width || y < height) continue;
        keep_path(edits, added);
        return;
      }
    }
  }

  const Lines& before_;
  const Lines& after_;
  std::vector<Place> kept_;
};

struct Step {
  Change change;
  Place place;
};

std::vector<Step> edit_script(const Lines& before, const Lines& after) {
  std::vector<Step> steps;
  Place at;
  const auto advance_to = [&](Place next) {
    for (; at.before < next.before; ++at.before) steps.push_back({Change::removed, at});
    for (; at.after < next.after; ++at.after) steps.push_back({Change::added, at});
  };
  for (const Place kept : Matcher(before, after).run()) {
    advance_to(kept);
    steps.push_back({Change::kept, {at.before++, at.after++}});
  }
  advance_to({static_cast<int>(before.size()), static_cast<int>(after.size())});
  return steps;
}

}  // namespace

std::vector<Hunk> diff_lines(std::string_view before, std::string_view after, int context) {
  const Lines old_lines = split_lines(before);
  const Lines new_lines = split_lines(after);
  const std::vector<Step> steps = edit_script(old_lines, new_lines);
  const size_t margin = std::max(context, 0);
  std::vector<Hunk> hunks;
  size_t shown = 0;
  for (size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].change == Change::kept) continue;
    if (hunks.empty() || at > shown + margin) {
      shown = at - std::min(at, margin);
      hunks.push_back({.old_start = steps[shown].place.before, .new_start = steps[shown].place.after});
    }
    Hunk& hunk = hunks.back();
    for (; shown < std::min(at + margin + 1, steps.size()); ++shown) {
      const auto [change, place] = steps[shown];
      const bool is_old = change != Change::added;
      const bool is_new = change != Change::removed;
      hunk.lines.push_back({change, std::string(is_old ? old_lines[place.before] : new_lines[place.after])});
      // An empty side starts at the line before it.
      if (is_old && hunk.old_count++ == 0) ++hunk.old_start;
      if (is_new && hunk.new_count++ == 0) ++hunk.new_start;
    }
  }
  return hunks;
}

std::string unified_diff(const std::vector<Hunk>& hunks, std::string_view old_name,
                         std::string_view new_name) {
  if (hunks.empty()) return "";
  std::string text = fmt::format("--- {}\n+++ {}\n", old_name, new_name);
  for (const Hunk& hunk : hunks) {
    text +=
        fmt::format("@@ -{},{} +{},{} @@\n", hunk.old_start, hunk.old_count, hunk.new_start, hunk.new_count);
    for (const DiffLine& line : hunk.lines) {
      text += fmt::format("{}{}\n", " -+"[static_cast<size_t>(line.change)], line.text);
    }
  }
  return text;
}

}  // namespace assay
