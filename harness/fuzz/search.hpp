#pragma once

#include "harness/fuzz/novelty.hpp"
#include "harness/fuzz/triage.hpp"

namespace assay {

struct SearchLimits {
  Clock::time_point deadline;
  int programs = 0;  ///< no limit if 0
};

/// Draws programs, runs them on the plan's toolchains and hands those that fail to triage.
///
/// StoredProgram N depends on the seed and on what the generations before its own reached:
/// not on the time or the jobs.
class Search {
 public:
  struct Tally {
    int programs = 0;
    int invalid = 0;  ///< they failed in eager, or killed it as they were drawn
    int failed = 0;
    int unexamined = 0;  ///< they failed too, but the time was up
  };

  /// `log` gets a line of JSON for each program.
  Search(FuzzSession& session, Triage& triage, std::function<void(const Json&)> log);

  /// Calls `on_progress` now and then. Throws Interrupted.
  void run(const SearchLimits& limits, const std::function<void()>& on_progress);

  const Tally& tally() const { return tally_; }

  /// How many of a group were reached: "lowerings", "overrides" or "patterns".
  size_t reached(std::string_view group) const;

 private:
  std::map<int, StoredProgram> draw(const std::vector<int>& numbers);
  void try_programs(int count, Clock::time_point end_of_triage, const std::function<void()>& on_progress);

  FuzzSession& session_;
  Triage& triage_;
  std::function<void(const Json&)> log_;
  Novelty novelty_;
  std::map<std::string, double> merits_;
  Tally tally_;
};

}  // namespace assay
