#pragma once

#include <list>
#include <set>

#include "harness/reduce/reduction.hpp"

namespace assay {

/// The lines of a kernel without their names and numbers, so that the same construct reads the same.
std::set<std::string> patterns_in(std::string_view kernel);

/// How a line of a kernel gets at memory, whatever its types and its mask.
std::string access_in(std::string_view line);

/// One way in which a cause shows.
struct Trait {
  FailureSignature signature;
  /// Sorted. They are those of the shrunk program; for an unsafe kernel, the refuted access; and none
  /// for an error, whose text tells its cause.
  Words operators;

  static Trait of(const FailingProgram& failing);

  /// What a shrunk program has in common with others of its cause, whatever their operators and aspects.
  static std::optional<Trait> clue_of(const FailingProgram& failing);

  /// Whether it stays the same as the program shrinks.
  bool is_evident() const;

  bool operator==(const Trait&) const = default;
  ASSAY_MESSAGE(Trait, signature, operators)
};

/// Failures that one fix is likely to cure.
struct FoundCause {
  std::string name;  ///< of its case. Empty if the fault was not confirmed, and so is no finding.
  std::vector<Trait> traits;
  std::string message;
  std::string toolchain;
  std::string source;  ///< of its smallest program
  Family family = Family::operators;
  std::string stage;  ///< this and the next two are what `explain` says, or empty
  std::string culprit;
  std::string operator_name;
  ASSAY_MESSAGE(FoundCause, name, traits, message, toolchain, source, family, stage, culprit, operator_name)

  bool is_known = false;      ///< an earlier run found it
  std::vector<int> programs;  ///< the numbers of those that showed it in this run
};

/// What a run hands on to the next.
struct Corpus {
  uint64_t seed = 0;
  int next_program = 0;  ///< of that seed
  std::set<std::string> features;
  std::list<FoundCause> causes;
  ASSAY_MESSAGE(Corpus, seed, next_program, features, causes)

  /// From the fuzz.json of a run. Throws an Error if there is none that it can read.
  static Corpus load(const fs::path& run);
};

/// Tells which cause a failure has.
class CauseIndex {
 public:
  explicit CauseIndex(std::list<FoundCause>& causes) : causes_(causes) {}

  /// Each program that was run is evidence of how often its operators fail.
  void note(const Words& operators, bool failed);

  /// The cause with just that trait, or null.
  FoundCause* with(const Trait& trait);

  /// The same for a program that is not shrunk. It is taken to have a cause whose operators it holds, if a
  /// good part of the programs that hold them fail. Operators as common as `add` so claim nothing.
  FoundCause* presumed_for(const Trait& trait);

  /// Adds its traits and programs to the finding for which `explain` named the same stage and culprit, and
  /// unless that is a pass, the same operator. Returns whether there is one.
  bool merge(const FoundCause& cause);

  FoundCause& add(FoundCause cause) { return causes_.emplace_back(std::move(cause)); }

 private:
  bool often_fail(const Words& operators) const;

  std::list<FoundCause>& causes_;
  std::vector<std::pair<Words, bool>> history_;
};

}  // namespace assay
