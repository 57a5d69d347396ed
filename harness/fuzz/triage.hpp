#pragma once

#include "harness/fuzz/causes.hpp"
#include "harness/store/owned_folder.hpp"

namespace assay {

/// OUT/findings and OUT/repro.
struct FindingFolders {
  explicit FindingFolders(const fs::path& out)
      : cases(out / "findings", OwnedFolder::Holds::scripts),
        scripts(out / "repro", OwnedFolder::Holds::scripts) {}

  OwnedFolder cases;
  OwnedFolder scripts;
};

/// A drawn program that fails.
struct Suspect {
  int number = 0;
  Family family = Family::operators;
  FailingProgram failing;
  bool others_pass = false;  ///< it ran right on another toolchain
};

/// Finds the cause of each failure. One that is new is shrunk, explained and confirmed.
class Triage {
 public:
  /// `on_finding` gets a new and confirmed cause, with the outcome of its file in OUT/findings.
  Triage(FuzzSession& session, std::list<FoundCause>& causes, FindingFolders folders,
         std::function<void(const FoundCause&, Outcome&)> on_finding);

  /// For each program that was run, before `take`.
  void note(const StoredProgram& program, bool failed) { index_.note(program.operators, failed); }

  /// Those that are left when the deadline passes get no cause.
  void take(std::vector<Suspect> suspects, Clock::time_point deadline);

 private:
  struct Candidate;

  /// Takes out those with a presumed cause, and returns the next few of the others.
  std::vector<Suspect> next_wave(std::vector<Suspect>& suspects);
  std::vector<Candidate> shrink_new(std::vector<Suspect> wave, Clock::time_point deadline);
  void confirm(std::vector<Candidate> candidates);
  void explain(Candidate& candidate);
  void publish(Candidate& candidate);

  FuzzSession& session_;
  CauseIndex index_;
  FindingFolders folders_;
  std::function<void(const FoundCause&, Outcome&)> on_finding_;
};

}  // namespace assay
