#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "harness/execute/test_record.hpp"
#include "harness/model/coverage.hpp"
#include "harness/model/run_info.hpp"
#include "harness/store/owned_folder.hpp"
#include "harness/store/report_folder.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// A run's folder, which one run at a time may write, with one thread at a time. docs/results.md
/// describes it.
class Output {
 public:
  /// Takes the folder. Throws an Error if a file of the user's is in the way of the run, of its report, or
  /// of the `further` files that this run will write at the top, such as coverage.json.
  ///
  /// The last run stays until `begin`. Its report is taken down at once, so that a kill cannot leave it to
  /// speak for this run, and comes back if this run is refused before it begins.
  explicit Output(const fs::path& folder, const std::vector<fs::path>& further = {});

  /// Moves the last run to OUT/previous/, and deletes the oldest there, but none that is `in_use`.
  void begin(const RunInfo& info, std::span<const fs::path> in_use = {});
  /// In place of `begin`: of the last run, these results and the emitted code stay.
  void resume(const RunInfo& info, std::span<const Result> kept);

  /// Where `begin` put the last run, or empty if there was none.
  const fs::path& replaced_run() const { return replaced_run_; }

  /// For other files that belong to this run.
  OwnedFolder& files() { return files_; }

  /// With another state than `running`, this ends the run.
  void write_info(const RunInfo& info);
  void write_coverage(const Coverage& coverage);

  /// Writes a test's source, emitted code, compile command and log, and names their folder in `result`.
  void write_artifacts(const TestRecord& record, const Toolchain& toolchain, Result& result);

  /// Copies the folders of results of the run in `from`, and names the copies in the results. Nothing
  /// outside `from` is read, wherever they point.
  void copy_artifacts(const fs::path& from, std::span<Result> results);

  /// One line, in one write, so that the file is whole whenever the run ends.
  void append(const Result& result) const;

 private:
  using Contents = std::map<std::string, std::string>;

  void start(const RunInfo& info, std::string_view results);
  std::string write_test_folder(const fs::path& wanted, const Contents& contents);

  Descriptor lock_;
  OwnedFolder files_;
  WithdrawnReport report_;
  Descriptor results_;
  fs::path replaced_run_;
  std::set<std::string> copies_;
};

/// A name for a file or folder that no other text gets, whatever characters `text` has.
std::string file_name_for(std::string_view text);

}  // namespace assay
