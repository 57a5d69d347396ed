#include "harness/table/editor.hpp"

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"

namespace assay {
namespace {

/// How the tags, the expectation or the comment is set off from what comes before.
struct Gap {
  size_t column = 0;
  std::string blanks;  ///< if not empty, these instead of a column
};
using Layout = std::array<Gap, 3>;
using EntryFields = std::array<std::string, 3>;

const Layout default_layout{{{32}, {56}, {80}}};

/// Narrow gaps align nothing, so a line that is rewritten keeps them as they are.
Layout layout_of(const Entry& entry, const std::string& line, size_t widest_kept) {
  const std::array starts{entry.tags_span.from, entry.expectation_span.from, entry.comment_span.from};
  Layout layout;
  for (size_t at = 0; at < starts.size(); ++at) {
    const size_t from = line.find_last_not_of(" \t", starts[at] - 1) + 1;
    const std::string blanks = line.substr(from, starts[at] - from);
    layout[at] = {starts[at], contains(blanks, "\t") || blanks.size() <= widest_kept ? blanks : ""};
  }
  if (entry.condition.tags().empty()) layout[0].column = 0;
  return layout;
}

std::string lay_out(std::string line, const EntryFields& fields, const Layout& layout) {
  for (size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].empty()) continue;
    const auto& [column, blanks] = layout[at];
    line += blanks.empty() ? std::string(std::max(column, line.size() + 2) - line.size(), ' ') : blanks;
    line += fields[at];
  }
  return line;
}

std::string lay_out(const Entry& entry, const Layout& layout) {
  return lay_out(
      entry.name.is_glob ? entry.name.text : name_to_source(entry.name.text),
      {entry.condition.text(), entry.expectation.text(), entry.reason.empty() ? "" : "# " + entry.reason},
      layout);
}

const std::string& name_text(const Entry& entry) { return entry.name.text; }

}  // namespace

TableEditor::TableEditor(const Table& table)
    : table_(&table), sorted_(std::ranges::is_sorted(table.entries, {}, name_text)) {
  for (const Entry& entry : table.entries) last_of_origin_[entry.origin] = &entry;
}

bool TableEditor::has_sections() const {
  return table_->last_origin != CaseOrigin::all || last_of_origin_.contains(CaseOrigin::bundled) ||
         last_of_origin_.contains(CaseOrigin::other);
}

bool TableEditor::replace(int line, std::vector<std::string> lines) {
  return replaced_.emplace(line, std::move(lines)).second;
}

void TableEditor::insert_after(int line, std::string text) { inserted_[line].push_back(std::move(text)); }

std::string TableEditor::rewritten(const Entry& source, const Entry& entry) const {
  const std::string& line = table_->text_of(source);
  const auto part = [&](Span span) { return line.substr(span.from, span.to - span.from); };
  const std::string tags = entry.condition.text();
  const bool gains_reason = source.reason.empty() && !entry.reason.empty();
  return lay_out(
      line.substr(0, source.name_span.to),
      {tags == source.condition.text() ? part(source.tags_span) : tags,
       entry.expectation == source.expectation ? part(source.expectation_span) : entry.expectation.text(),
       gains_reason ? "# " + entry.reason : part(source.comment_span)},
      layout_of(source, line, 2));
}

void TableEditor::add(const Entry& entry, const Entry* neighbour) {
  const auto& entries = table_->entries;
  if (neighbour == nullptr && has_sections()) {
    const auto last = last_of_origin_.find(entry.origin);
    if (last == last_of_origin_.end()) return new_sections_[entry.origin].push_back(format_entry(entry));
    neighbour = last->second;
  }
  int line = neighbour != nullptr ? neighbour->line : static_cast<int>(table_->lines.size());
  if (neighbour == nullptr && !entries.empty()) {
    const auto next =
        sorted_ ? std::ranges::upper_bound(entries, entry.name.text, {}, name_text) : entries.end();
    neighbour = &*(next == entries.begin() ? next : next - 1);
    if (next != entries.begin() && next != entries.end()) line = neighbour->line;
    // A comment right above the first entry may be about it, so nothing comes between the two.
    const bool first_is_bare = neighbour->line == 1 || trim(table_->lines[neighbour->line - 2].text).empty();
    if (next == entries.begin() && first_is_bare) line = neighbour->line - 1;
  }
  insert_after(line,
               lay_out(entry, neighbour != nullptr ? layout_of(*neighbour, table_->text_of(*neighbour), 0)
                                                   : default_layout));
}

std::string TableEditor::text() const {
  const auto& lines = table_->lines;
  const std::string usual_end = lines.empty() || lines[0].end.empty() ? "\n" : lines[0].end;
  std::string text = table_->has_bom ? "\xef\xbb\xbf" : "";
  size_t last_end = 0;
  const auto put = [&](const std::string& line, const std::string& end) {
    last_end = text.append(line).size();
    text += end.empty() ? usual_end : end;
  };
  for (int number = 0; number <= std::ssize(lines); ++number) {
    if (const auto found = replaced_.find(number); found != replaced_.end()) {
      for (const std::string& line : found->second) put(line, lines[number - 1].end);
    } else if (number > 0) {
      put(lines[number - 1].text, lines[number - 1].end);
    }
    if (const auto found = inserted_.find(number); found != inserted_.end()) {
      for (const std::string& line : found->second) put(line, usual_end);
    }
  }
  for (const auto& [origin, entries] : new_sections_) {
    put("# cases: " + name_of(origin), usual_end);
    for (const std::string& line : entries) put(line, usual_end);
  }
  // A line that the user appends means what it would have meant before.
  if (!new_sections_.empty() && new_sections_.rbegin()->first != table_->last_origin)
    put("# cases: " + name_of(table_->last_origin), usual_end);
  if (!lines.empty() && lines.back().end.empty() && last_end > 0) text.resize(last_end);
  return text;
}

std::string format_entry(const Entry& entry) { return lay_out(entry, default_layout); }

}  // namespace assay
