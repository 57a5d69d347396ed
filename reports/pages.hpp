#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/summary.hpp"

// The pages are shells that the script fills from the files of page_data.hpp.
namespace assay {

constexpr std::string_view overview_page = "index.html";
constexpr std::string_view script_file = "assay-report.js";
constexpr std::string_view data_folder = "assay-data";

/// The file of each column's page: distinct, and safe whatever the toolchains are called.
std::vector<std::string> page_names(const Summary& summary);

/// Writes the pages, the script and the style sheet.
void write_pages(const Summary& summary, const fs::path& folder);

}  // namespace assay
