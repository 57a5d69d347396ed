#include "reports/report.hpp"

#include "harness/store/report_folder.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/page_data.hpp"
#include "reports/pages.hpp"
#include "reports/summary.hpp"

namespace assay {

fs::path write_report(std::span<const StoredRun> runs, const StoredRun* baseline, const fs::path& folder) {
  const Summary summary = summarise_runs(runs, baseline);
  replace_report(folder, [&](const fs::path& draft) {
    write_pages(summary, draft);
    write_page_data(summary, draft / data_folder);
    write_file(draft / "junit.xml", junit_xml(summary));
    write_file(draft / "summary.md", markdown_summary(summary));
  });
  return folder / overview_page;
}

}  // namespace assay
