#pragma once

#include "harness/reduce/repro.hpp"
#include "harness/store/owned_folder.hpp"
#include "runner/commands/options.hpp"

// What `reduce` and `explain` share.
namespace assay {

/// The failing result that the command line names, and how to run it again.
struct NamedFailure {
  /// Needs no PyTorch. `verb` is the command's name, for an Error.
  NamedFailure(const Options& given, std::string_view verb);

  const Finding& finding() const { return *gravest_finding(result); }

  /// Refers to this object.
  Plan plan(ForkServer& server) const;

  StoredRun run;
  std::vector<Result> results;  ///< all of its name
  Result result;
  Test test;
  Options options;  ///< those that made the result, with the user's say on jobs, time and the cache
};

/// Shrinks a failure to a script in OUT/repro.
class Reducer {
 public:
  /// Throws an Error at once if a file of the user's is in the way.
  explicit Reducer(const NamedFailure& failure);

  struct Reduced {
    FailingProgram failing;
    Repro repro;
  };

  /// Throws an Error if no copy of the failing call shows the fault. The program shrinks no further once
  /// `limit` has passed, and it is then an Error if it is too large for a bug report.
  Reduced reduce(FuzzSession& session, const std::function<void(std::string)>& on_status,
                 std::optional<Duration> limit = std::nullopt);

 private:
  const NamedFailure& failure_;
  OwnedFolder scripts_;
  std::string stem_;
};

}  // namespace assay
