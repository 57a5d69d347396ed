#pragma once

#include <list>

#include "harness/reduce/repro.hpp"
#include "harness/store/owned_folder.hpp"

namespace assay {

/// Failures that one fix is likely to cure: those with the same error, or else with the same
/// operators once shrunk.
struct FailureGroup {
  std::string key;
  FailureSignature signature;
  std::vector<std::string> operators;
  std::string message;
  std::string toolchain;
  std::string source;         ///< of its smallest program
  std::vector<int> programs;  ///< the numbers of those that showed it
  std::string name;           ///< of its case. Empty if the fault was not confirmed, and so is no finding.
  Repro repro;
};

/// OUT/findings and OUT/repro.
struct FindingFolders {
  explicit FindingFolders(const fs::path& out)
      : cases(out / "findings", OwnedFolder::Holds::scripts),
        scripts(out / "repro", OwnedFolder::Holds::scripts) {}

  OwnedFolder cases;
  OwnedFolder scripts;
};

/// Shrinks the programs that fail, groups them, and confirms each new group.
class Triage {
 public:
  /// `on_finding` gets a confirmed group, with the outcome of its file in OUT/findings.
  Triage(FuzzSession& session, FindingFolders folders,
         std::function<void(const FailureGroup&, Outcome&)> on_finding);

  /// `outcomes` are those of the program on each toolchain. Returns whether any of them shows a fault.
  bool take(int number, const StoredProgram& program, std::span<const Outcome> outcomes);

  const std::list<FailureGroup>& groups() const { return groups_; }

  /// How many programs failed once, and not again.
  int fleeting() const { return fleeting_; }

 private:
  /// Takes out of the failing program the operators of groups that it holds.
  /// Returns the group whose removal cures it, or null.
  FailureGroup* blame_known(FailingProgram& failing);
  FailureGroup* find(const std::string& key);
  void confirm(FailureGroup& group, const FailingProgram& failing, bool others_pass);

  FuzzSession& session_;
  FindingFolders folders_;
  std::function<void(const FailureGroup&, Outcome&)> on_finding_;
  std::list<FailureGroup> groups_;
  int fleeting_ = 0;
};

}  // namespace assay
