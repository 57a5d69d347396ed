#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/table/editor.hpp"
#include "harness/table/expectations.hpp"

namespace assay {

struct KnownCase {
  std::set<std::string> dtypes;
  bool marked = false;  ///< whether a decorator expects it to fail
  CaseOrigin origin = CaseOrigin::all;
};
using KnownCases = std::map<std::string, KnownCase>;

struct Complaint {
  Problem problem;
  size_t layer = 0;
  bool removable = false;  ///< whether deleting the line loses nothing
};

/// All that is wrong with the tables, lines that do not parse too, in the order of layers and lines.
/// A name that matches no case is stale only if `cases` are `all_listed`, and some are of the entry's origin.
std::vector<Complaint> lint_tables(const Expectations& expectations, const KnownCases& cases,
                                   bool all_listed = true);

/// The tables without their removable lines.
std::vector<TableChange> fix_tables(const Expectations& expectations,
                                    const std::vector<Complaint>& complaints);

}  // namespace assay
