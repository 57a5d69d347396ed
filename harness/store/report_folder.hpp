#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "harness/model/run_info.hpp"
#include "harness/store/owned_folder.hpp"

// OUT/report as a set of files; reports/ says what they hold. Other files in the folder stay.
namespace assay {

/// Throws an Error if a file of the user's is in the way of a report on these toolchains.
void check_room_for_report(const fs::path& folder, std::span<const ToolchainInfo> toolchains = {});

/// Has `write` fill an empty folder, and puts its files in the place of the report once all are whole.
void replace_report(const fs::path& folder, const std::function<void(const fs::path& draft)>& write);

/// Deletes the report.
void remove_report(const fs::path& folder);

/// Takes down the files that state a report's verdict, and puts them back when it goes, unless the report
/// was discarded or an interrupt has come.
class WithdrawnReport {
 public:
  explicit WithdrawnReport(fs::path folder);
  WithdrawnReport(const WithdrawnReport&) = delete;
  WithdrawnReport& operator=(const WithdrawnReport&) = delete;
  ~WithdrawnReport();

  /// Deletes the rest of the report too.
  void discard();

 private:
  OwnedFolder folder_;
  std::map<fs::path, std::string> contents_;
};

}  // namespace assay
