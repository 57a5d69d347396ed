#include "harness/store/report_folder.hpp"

#include <fmt/format.h>

#include <limits>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"

namespace assay {
namespace {

Descriptor lock_report(const fs::path& folder) { return lock_file(folder / ".lock", true); }

void remove_report_files(OwnedFolder& report) {
  for (const fs::path& name : report.files()) report.remove(name);
  report.compact();
}

}  // namespace

void check_room_for_report(const fs::path& folder, std::span<const ToolchainInfo> toolchains) {
  const OwnedFolder report(folder, OwnedFolder::Holds::report);
  for (const char* name : {"index.html", "junit.xml", "summary.md", "assay-report.js", "assay-report.css",
                           "assay-data/index.js", "assay-data/details-0.js"}) {
    report.check(name);
  }
  for (const ToolchainInfo& toolchain : toolchains)
    report.check(fmt::format("toolchain-{}.html", toolchain.name));
}

void replace_report(const fs::path& folder, const std::function<void(const fs::path& draft)>& write) {
  // Before the lock too, so that a refusal leaves nothing in a folder of the user's.
  if (!fs::exists(folder / ".lock")) check_room_for_report(folder);
  const Descriptor lock = lock_report(folder);
  OwnedFolder report(folder, OwnedFolder::Holds::report);
  const fs::path draft = folder / ".assay-draft";
  fs::remove_all(draft);
  try {
    write(draft);
    std::vector<fs::path> names;
    for (const auto& entry : fs::recursive_directory_iterator(draft)) {
      if (entry.is_regular_file()) report.check(names.emplace_back(entry.path().lexically_relative(draft)));
    }
    remove_report_files(report);
    for (const fs::path& name : names) report.move_in(draft / name, name);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
  fs::remove_all(draft);
}

void remove_report(const fs::path& folder) {
  if (OwnedFolder(folder, OwnedFolder::Holds::report).files().empty()) return;
  const Descriptor lock = lock_report(folder);
  OwnedFolder report(folder, OwnedFolder::Holds::report);
  remove_report_files(report);
}

WithdrawnReport::WithdrawnReport(fs::path folder) : folder_(std::move(folder), OwnedFolder::Holds::report) {
  for (const fs::path& name : folder_.files()) {
    if (name.extension() == ".js" || name.extension() == ".css") continue;
    if (folder_.state_of(name) != OwnedFolder::State::ours) continue;
    contents_[name] = read_file(folder_.path() / name, std::numeric_limits<size_t>::max());
    folder_.remove(name);
  }
}

WithdrawnReport::~WithdrawnReport() {
  try {
    throw_if_interrupted();
    for (const auto& [name, content] : contents_) {
      if (folder_.state_of(name) == OwnedFolder::State::absent) folder_.write(name, content);
    }
  } catch (const Interrupted&) {
    return;
  } catch (const std::exception& error) {
    print_warning(fmt::format("{}; `assay report` writes the last run's report again", error.what()));
  }
}

void WithdrawnReport::discard() {
  contents_.clear();
  remove_report(folder_.path());
}

}  // namespace assay
