#pragma once

#include "harness/fuzz/triage.hpp"

namespace assay {

struct SearchOptions {
  Clock::time_point deadline;
  int programs = 0;  ///< no limit if 0
  std::vector<Family> families;
  Words parents;  ///< the files of cases to mutate
};

/// Draws programs, runs them on the plan's toolchains and hands those that fail to triage.
///
/// Program N depends on the seed and the options, and its depth on the features of the programs before it.
/// Neither depends on the time or the jobs.
class Search {
 public:
  struct Tally {
    int programs = 0;
    int invalid = 0;  ///< they failed in eager, or killed it as they were drawn
    int compiled = 0;
    int failed = 0;
  };

  /// `log` gets a line of JSON for each program.
  Search(FuzzSession& session, SearchOptions options, Corpus& corpus, Triage& triage,
         std::function<void(const Json&)> log);

  /// Calls `on_progress` now and then. Throws Interrupted.
  void run(const std::function<void()>& on_progress);

  const Tally& tally() const { return tally_; }

  /// How many of a group were reached: "lowerings", "overrides" or "patterns".
  size_t reached(std::string_view group) const;

 private:
  struct Entry;

  std::vector<Entry> draw(int count);
  std::vector<Entry> draw_in_fork(const std::vector<int>& numbers);
  void run_entries(const std::vector<Entry*>& entries);
  /// Returns those that fail.
  std::vector<Suspect> try_programs(int count);

  FuzzSession& session_;
  SearchOptions options_;
  Corpus& corpus_;
  Triage& triage_;
  std::function<void(const Json&)> log_;
  std::set<std::string> reached_;
  Tally tally_;
};

}  // namespace assay
