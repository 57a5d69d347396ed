#pragma once

#include "reports/summary.hpp"

namespace assay {

/// Writes what the pages show: index.js, with a short row for each test, and details-N.js, each with
/// the findings and files of a few tests, to be loaded when one of them is opened. They are scripts,
/// since a page that was opened from disk may not fetch JSON. reports/assets/data.js reads them.
void write_page_data(const Summary& summary, const fs::path& folder);

}  // namespace assay
