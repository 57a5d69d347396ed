#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"
#include "harness/table/table.hpp"

namespace assay {

/// Layered tables, ready to judge: the base first, then overlays that override it. Copies are cheap.
class Expectations {
 public:
  /// Throws an Error with file, line and caret for a table that is missing or does not parse.
  static Expectations load(const std::vector<fs::path>& files);

  Expectations() : Expectations(std::vector<Table>()) {}

  /// Lines that did not parse are left out.
  explicit Expectations(std::vector<Table> tables);

  /// Whether an entry says not to run the test.
  bool skips(const Result& result) const;

  /// Sets `verdict`, `expected` and `entry` from the failures, attempts and skip reason.
  /// Under a skip entry it sets `skip_reason` too.
  void judge(Result& result) const;

  const std::vector<Table>& tables() const;

  /// The entries whose name matches, whatever their tags, in the order of layers and lines.
  std::vector<const Entry*> entries_for(const std::string& case_name) const;

  /// Those of them that are for a case of the result's origin.
  std::vector<const Entry*> entries_judging(const Result& result) const;

  EntryCitation cite(const Entry& entry) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

/// The one of a case's entries that decides at a point, or null. Of those whose tags hold, a later
/// table beats an earlier, a name beats a glob, a narrower line beats a wider, and the last is left.
const Entry* decide(std::span<const Entry* const> entries, const Point& point);

/// Why `entry` does not decide at a point where `winner` does, which may be null: "it is for cuda".
std::string why_not(const Entry& entry, const Entry* winner, const Point& point);

}  // namespace assay
