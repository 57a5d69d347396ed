#pragma once

#include <functional>
#include <set>

#include "harness/changes/dependencies.hpp"
#include "harness/protocol/requests.hpp"

namespace assay {

/// What has changed since the run in an output folder, and which of its tests that can affect.
class Changes {
 public:
  using CompareSources = std::function<std::vector<FunctionEdit>(const request::CompareSources&)>;

  /// Looks at each input of `last`. `compare` is only called for a Python file that was edited.
  Changes(std::optional<Dependencies> last, const Circumstances& now, const fs::path& cache,
          const CompareSources& compare);

  /// Why no result of that run holds, or "".
  const std::string& why_all() const { return why_all_; }

  /// Why the test must run again, or "" if its result holds.
  ///
  /// A test that did something unseen always must. With `trust_unseen`, it need not while none of the files
  /// that it is known to have used has changed.
  std::string why_rerun(const TestKey& test, bool trust_unseen = false) const;

  /// The files of the tests that must run again.
  std::set<fs::path> outdated_files() const;

  /// Adds what a test whose result holds depends on to the next run's record, with its lines as they are now.
  void carry_over(const TestKey& test, Dependencies& next);

 private:
  /// How an input has changed, if it has.
  struct Change {
    Input now;
    std::string whole;  ///< what has changed, if that counts for all who used the input
    std::string first;  ///< the first thing that has changed, whoever that counts for
    std::map<int, FunctionEdit> functions;
  };

  /// What has changed of a dependency, or of any in a group.
  struct Reasons {
    std::string exact;
    std::string in_file;  ///< for a test of which only the files are known
  };

  static Change examine(const Input& then, const SourceCopies& copies, const CompareSources& compare);
  static Reasons reasons_for(const Dependency& dependency, const Change& change);
  size_t carry_dependency(size_t number, Dependencies& next);

  std::optional<Dependencies> last_;
  std::string why_all_;
  std::map<Input, Change> changes_;  ///< only of the inputs that are in another state now
  std::vector<Reasons> of_dependency_;
  std::vector<Reasons> of_group_;
  std::map<size_t, size_t> carried_;  ///< the numbers in the next run
  std::map<size_t, size_t> carried_groups_;
};

}  // namespace assay
