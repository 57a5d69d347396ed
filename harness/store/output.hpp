#pragma once

#include <set>
#include <span>

#include "harness/execute/test_record.hpp"
#include "harness/model/coverage.hpp"
#include "harness/model/run_info.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// A run's folder, which one run at a time may write. docs/results.md describes it.
class Output {
 public:
  /// Takes the folder, but leaves the last run's files until `begin`.
  explicit Output(fs::path folder);

  void begin(const RunInfo& info);
  /// In place of `begin`: of the last run, these results and the emitted code stay.
  void resume(const RunInfo& info, std::span<const Result> kept);

  void write_info(const RunInfo& info) const;
  void write_coverage(const Coverage& coverage) const;

  /// Writes a test's source, emitted code, compile command and log, and names their folder in `result`.
  void write_artifacts(const TestRecord& record, const Toolchain& toolchain, Result& result) const;

  /// Copies the folders of results of the run in `from`, and names the copies in the results. Nothing
  /// outside `from` is read, wherever they point.
  void copy_artifacts(const fs::path& from, std::span<Result> results);

  /// One line, in one write, so that the file is whole whenever the run ends.
  void append(const Result& result) const;

 private:
  fs::path folder_;
  Descriptor lock_;
  Descriptor results_;
  std::set<std::string> copies_;
};

/// A name for a file or folder that no other text gets, whatever characters `text` has.
std::string file_name_for(std::string_view text);

}  // namespace assay
