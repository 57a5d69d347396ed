#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/model/stored_run.hpp"
#include "harness/table/editor.hpp"
#include "harness/table/expectations.hpp"

namespace assay {

struct Update {
  std::vector<TableChange> changes;  ///< one for each table, changed or not
  size_t added = 0;
  size_t rewritten = 0;
  size_t removed = 0;
  std::vector<const Result*> grave;        ///< behind each entry that newly expects a wrong result or a crash
  std::vector<const Result*> timeouts;     ///< and behind each that newly expects a timeout
  std::vector<const Result*> case_errors;  ///< these stay unexpected
  std::vector<std::string> doubted;        ///< cases whose kinds changed under a reason that was kept
};

/// The tables, of which there must be one, changed so that they expect every result but case-errors.
/// It goes by the failures and attempts, and writes nothing. docs/table.md states the rules, and what it is
/// to `sharpen`.
Update update_tables(const Expectations& expectations, std::span<const StoredRun> runs, bool sharpen = false);

}  // namespace assay
