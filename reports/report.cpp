#include "reports/report.hpp"

#include <fmt/format.h>

#include <vector>

#include "harness/base/error.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/page_data.hpp"
#include "reports/pages.hpp"
#include "reports/summary.hpp"

namespace assay {
namespace {

std::vector<fs::path> names_in(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

void refuse_other_site(const fs::path& folder) {
  if (fs::exists(folder / script_file) || !fs::exists(folder / overview_page)) return;
  throw Error(fmt::format("{} was not written by assay", display_path(folder / overview_page)),
              "Move it away, or name another folder with --out.");
}

void move_in(const fs::path& draft, const fs::path& folder) {
  // First, because it marks the folder as a report even if we are killed halfway.
  fs::rename(draft / script_file, folder / script_file);
  for (const fs::path& name : names_in(folder)) {
    if (name == data_folder || is_page(name.string())) fs::remove_all(folder / name);
  }
  for (const fs::path& name : names_in(draft)) fs::rename(draft / name, folder / name);
  fs::remove(draft);
}

}  // namespace

fs::path write_report(std::span<const StoredRun> runs, const StoredRun* baseline, const fs::path& folder) {
  refuse_other_site(folder);
  const Summary summary = summarise_runs(runs, baseline);
  const Descriptor lock = lock_file(folder / ".lock", true);
  const fs::path draft = folder / ".draft";
  fs::remove_all(draft);
  try {
    write_pages(summary, draft);
    write_page_data(summary, draft / data_folder);
    write_file(draft / "junit.xml", junit_xml(summary));
    write_file(draft / "summary.md", markdown_summary(summary));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
  move_in(draft, folder);
  return folder / overview_page;
}

}  // namespace assay
