#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/table/condition.hpp"
#include "harness/table/expectation.hpp"
#include "harness/table/name.hpp"
#include "harness/table/origin.hpp"

// One table file, parsed. docs/table.md describes the syntax.
namespace assay {

/// The newest `# format: N` that this build reads.
constexpr int table_format = 1;

/// Bytes of a line, counted from 0.
struct Span {
  size_t from = 0;
  size_t to = 0;
};

struct Entry {
  Name name;
  Condition condition;
  Expectation expectation;
  std::string reason;

  CaseOrigin origin = CaseOrigin::all;  ///< of the cases that it is for
  size_t layer = 0;                     ///< the place of its table, the base being 0
  int line = 0;
  Span name_span, tags_span, expectation_span, comment_span;
};

/// A `# seen:` line: a configuration that the table has been updated from.
struct SeenConfiguration {
  Condition condition;
  int line = 0;
};

/// What is wrong at a place in a table.
struct Problem {
  std::string file;
  int line = 0;
  std::string text;  ///< the whole line
  Span span;
  std::string message;
  std::string hint;
};

/// "file:line:column: message", the line, and a caret under the fault. Not the hint.
std::string describe(const Problem& problem);

struct Line {
  std::string text;
  std::string end;  ///< as in the file; empty after a last line without one
};

struct Table {
  fs::path path;
  bool has_bom = false;
  std::vector<Line> lines;
  std::vector<Entry> entries;
  std::vector<SeenConfiguration> seen;
  CaseOrigin last_origin = CaseOrigin::all;  ///< what holds at the end of the file
  std::vector<Problem> problems;             ///< one for each line that did not parse

  static Table parse(std::string_view text, const fs::path& path);

  /// Throws an Error only if the file cannot be read.
  static Table read(const fs::path& path);

  /// Throws the first of the problems, if there is one.
  void require_valid() const;

  const std::string& text_of(const Entry& entry) const { return lines[entry.line - 1].text; }
  Problem problem_at(int line, Span span, std::string message, std::string hint) const;

  /// The file, byte for byte.
  std::string text() const;
};

}  // namespace assay
