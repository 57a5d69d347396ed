#include "harness/table/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

constexpr size_t max_table_line_size = 4096;
constexpr size_t max_problems = 1000;
constexpr const char* entry_form = "An entry reads: NAME [TAG...] xfail|flaky|skip|pass [KIND,...] # reason";

/// Ends the parsing of one line.
struct Fault {
  Span span;
  std::string message;
  std::string hint;
};

std::string suggest(const std::string& guess, const std::string& otherwise) {
  return guess.empty() ? otherwise : fmt::format("Did you mean {}?", guess);
}

class LineParser {
 public:
  explicit LineParser(std::string_view line) : line_(line) { skip(""); }

  bool at_end() const { return at_ == line_.size() || line_[at_] == '#'; }

  Entry entry() {
    Entry entry;
    entry.name = name();
    entry.name_span = word_;
    entry.tags_span = {at_, at_};
    std::vector<Tag> tags;
    while (true) {
      if (at_end()) throw Fault{word_, "the entry has no action", entry_form};
      const auto action = std::ranges::find(action_names(), to_lower(next_tag_word()));
      if (action != action_names().end()) {
        entry.expectation.action = static_cast<Action>(action - action_names().begin());
        break;
      }
      tags.push_back(tag());
      entry.tags_span.to = word_.to;
    }
    entry.condition = Condition(std::move(tags));
    entry.expectation_span.from = word_.from;
    read_kinds(entry.expectation);
    entry.expectation_span.to = word_.to;
    entry.comment_span = {at_, line_.size()};
    if (at_ < line_.size()) entry.reason = trim(line_.substr(at_ + 1));
    return entry;
  }

  Condition tags_from(size_t start) {
    at_ = start;
    skip(",");
    std::vector<Tag> tags;
    while (!at_end()) {
      next_tag_word();
      tags.push_back(tag());
    }
    return Condition(std::move(tags));
  }

 private:
  /// The length of the blank at a place, or 0. Text pasted from a page has no-break spaces.
  size_t blank_at(size_t at) const {
    const std::string_view rest = line_.substr(at);
    return rest.starts_with(' ') || rest.starts_with('\t') ? 1 : rest.starts_with("\u00a0") ? 2 : 0;
  }

  bool is_any_of(std::string_view signs, size_t at) const {
    return at < line_.size() && signs.find(line_[at]) != std::string_view::npos;
  }

  void skip(std::string_view separators) {
    while (blank_at(at_) > 0 || is_any_of(separators, at_)) at_ += std::max<size_t>(blank_at(at_), 1);
  }

  void run_to(std::string_view stops) {
    while (!at_end() && blank_at(at_) == 0 && !is_any_of(stops, at_)) ++at_;
  }

  std::string_view word() const { return line_.substr(word_.from, word_.to - word_.from); }

  /// A comma separates tags, but for the one within `torch>=2.6,<2.8`.
  std::string_view next_tag_word() {
    word_.from = at_;
    for (run_to(","); is_any_of(",", at_) && is_any_of("<>", at_ + 1); run_to(",")) ++at_;
    word_.to = at_;
    skip(",");
    return word();
  }

  Name name() {
    word_.from = at_;
    const bool quoted = line_[at_] == '"';
    if (quoted) {
      for (++at_; at_ < line_.size() && line_[at_] != '"';) at_ += line_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_ + 1, line_.size());
    } else {
      run_to("");
    }
    word_.to = at_;
    skip(",");
    if (quoted) {
      const Json text = parse_json(word());
      if (text.is_string()) return {.text = text.get<std::string>()};
      throw Fault{word_, "the quoted name is malformed",
                  R"(Close it with ", and write \" and \\ within it.)"};
    }
    if (const auto parts = parse_suite_name(word()); parts && !parts->device.empty()) {
      throw Fault{word_, "the device is a tag, not a part of the name",
                  fmt::format("Write `{} {}`.", parts->case_name, parts->device)};
    }
    return Name::bare(word());
  }

  Tag tag() const {
    if (auto tag = parse_tag(word())) return std::move(*tag);
    if (parse_name<Kind>(word().substr(0, word().find(':'))))
      throw Fault{word_, "a failure kind must follow xfail or flaky", entry_form};
    if (const std::string action = nearest(word(), action_names()); !action.empty()) {
      throw Fault{word_, fmt::format("unknown action '{}'", word()), suggest(action, "")};
    }
    throw Fault{
        word_, fmt::format("unknown tag '{}'", word()),
        suggest(nearest_tag(word()),
                "A tag is a device, dtype, compiler, vector ISA, platform, wrapper or PyTorch version, "
                "without blanks: cpu, uint8, gcc-12, avx2, asan, aoti, torch<2.8.")};
  }

  void read_kinds(Expectation& expectation) {
    FailureModes group;
    bool after_aspect = false;
    while (!at_end()) {
      word_.from = at_;
      run_to(",|");
      word_.to = at_;
      const FailureMode mode = failure_mode(expectation.action, after_aspect);
      after_aspect = mode.aspect.has_value();
      group.insert(mode);
      skip(",");
      if (is_any_of("|", at_)) {
        const Span bar{at_, at_ + 1};
        skip("|");
        if (at_end()) throw Fault{bar, "a failure kind must follow '|'", "Write, for one, crash|mismatch."};
      } else {
        expectation.groups.insert(std::exchange(group, {}));
      }
    }
  }

  /// `mismatch:values,strides` is short for `mismatch:values,mismatch:strides`.
  FailureMode failure_mode(Action action, bool after_aspect) const {
    if (const auto aspect = parse_name<Aspect>(word()); aspect && after_aspect)
      return {Kind::mismatch, aspect};
    const size_t colon = word().find(':');
    const Kind named = kind(action, word().substr(0, colon));
    if (colon == std::string_view::npos) return {named};
    if (named != Kind::mismatch)
      throw Fault{word_, "only a mismatch has aspects", "Delete the colon and what follows."};
    const std::string_view name = word().substr(colon + 1);
    if (const auto aspect = parse_name<Aspect>(name)) return {named, aspect};
    throw Fault{word_,
                name.empty() ? "an aspect must follow the colon, without a blank"
                             : fmt::format("unknown aspect '{}'", name),
                suggest(nearest(name, spellings(Aspect())),
                        fmt::format("The aspects are {}.", fmt::join(spellings(Aspect()), ", ")))};
  }

  Kind kind(Action action, std::string_view name) const {
    const auto kind = parse_name<Kind>(name);
    if (!kind && parse_tag(word())) throw Fault{word_, "a tag must come before the action", entry_form};
    if (action == Action::skip || action == Action::pass) {
      throw Fault{word_, fmt::format("only a reason may follow {}", Expectation{action}.text()),
                  "Put # before the reason."};
    }
    if (!kind) {
      throw Fault{
          word_, fmt::format("unknown failure kind '{}'", name),
          suggest(nearest(name, spellings(Kind())), fmt::format("Put # before a reason. The kinds are {}.",
                                                                fmt::join(spellings(Kind()), ", ")))};
    }
    if (kind == Kind::case_error) {
      throw Fault{word_, "a case-error is never expected", "Fix the case, or skip it."};
    }
    return *kind;
  }

  std::string_view line_;
  size_t at_ = 0;
  Span word_;
};

void check_bytes(std::string_view line) {
  if (line.size() > max_table_line_size) {
    throw Fault{{},
                fmt::format("the line is longer than the limit of {} bytes", max_table_line_size),
                "Check that this file is a table."};
  }
  if (line.find('\0') != std::string_view::npos)
    throw Fault{{}, "this is not UTF-8 text", "Save the file as UTF-8."};
  for (const std::string_view marker : {"<<<<<<<", "|||||||", "=======", ">>>>>>>"}) {
    if (!line.starts_with(marker)) continue;
    throw Fault{
        {0, marker.size()}, "a merge-conflict marker", "Resolve the conflict, and delete its markers."};
  }
}

/// Three comments have a meaning: `# format: N`, `# cases: ORIGIN` and `# seen: TAG...`.
void parse_comment(const std::string& line, int number, Table& table) {
  static const RE2 format(R"((?i)\s*#\s*format:\s*(\d{1,9})\s*)");
  static const RE2 seen(R"((?i)^(\s*#\s*seen:)\s*([^\s,]+))");
  static const RE2 cases(R"((?i)\s*#\s*cases:\s*(\w+)\s*)");
  std::string head, first;
  if (RE2::FullMatch(line, cases, &first))
    table.last_origin = parse_name<CaseOrigin>(first).value_or(table.last_origin);
  if (int version = 0; RE2::FullMatch(line, format, &version) && version > table_format) {
    throw Fault{{line.find_first_of("0123456789"), line.find_last_of("0123456789") + 1},
                fmt::format("format {} is newer than this assay reads ({})", version, table_format),
                "Upgrade assay."};
  }
  // Without a tag to open it, "# seen: twice last week" is just a comment.
  if (RE2::PartialMatch(line, seen, &head, &first) && parse_tag(first)) {
    table.seen.push_back({LineParser(line).tags_from(head.size()), number});
  }
}

void parse_line(const std::string& line, int number, Table& table) {
  check_bytes(line);
  LineParser parser(line);
  if (parser.at_end()) {
    parse_comment(line, number, table);
  } else {
    table.entries.push_back(parser.entry());
    table.entries.back().line = number;
    table.entries.back().origin = table.last_origin;
  }
}

}  // namespace

std::string describe(const Problem& problem) {
  constexpr size_t max_shown = 240;
  const std::string_view text = problem.text;
  const auto blanks_under = [](std::string_view part) {
    static const RE2 letter("[^\t]");
    std::string blanks = printable(part);
    RE2::GlobalReplace(&blanks, letter, " ");
    return blanks;
  };
  const std::string margin = blanks_under(text.substr(0, problem.span.from));
  const size_t width =
      blanks_under(text.substr(problem.span.from, problem.span.to - problem.span.from)).size();
  return fmt::format("{}:{}:{}: {}\n  {}\n  {}^{}", problem.file, problem.line, margin.size() + 1,
                     problem.message, text.substr(0, std::max(max_shown, problem.span.to)), margin,
                     std::string(width > 1 ? width - 1 : 0, '~'));
}

Table Table::parse(std::string_view text, const fs::path& path) {
  Table table{.path = path, .has_bom = without_bom(text).size() < text.size()};
  text = without_bom(text);
  const auto lines = split_lines(text);
  table.lines.reserve(lines.size());
  for (size_t at = 0; at < lines.size(); ++at) {
    const char* next = at + 1 < lines.size() ? lines[at + 1].data() : text.data() + text.size();
    table.lines.push_back({std::string(lines[at]), std::string(lines[at].data() + lines[at].size(), next)});
    if (table.problems.size() == max_problems) continue;
    const int number = static_cast<int>(at) + 1;
    try {
      parse_line(table.lines.back().text, number, table);
    } catch (Fault& fault) {
      table.problems.push_back(
          table.problem_at(number, fault.span, std::move(fault.message), std::move(fault.hint)));
    }
  }
  return table;
}

Table Table::read(const fs::path& path) {
  if (!fs::exists(path)) {
    throw Error(
        fmt::format("there is no table at {}", display_path(path)),
        "Check the path. `--expectations none` runs without a table, and `assay update` creates one.");
  }
  return parse(read_file(path), path);
}

void Table::require_valid() const {
  if (problems.empty()) return;
  std::string hint = problems[0].hint;
  if (problems.size() > 1)
    hint += fmt::format("\n`assay lint` lists {}.", count_of(problems.size() - 1, "more problem"));
  throw Error(describe(problems[0]), hint);
}

Problem Table::problem_at(int line, Span span, std::string message, std::string hint) const {
  return {display_path(path), line, lines[line - 1].text, span, std::move(message), std::move(hint)};
}

std::string Table::text() const {
  std::string text = has_bom ? "\xef\xbb\xbf" : "";
  for (const Line& line : lines) text.append(line.text).append(line.end);
  return text;
}

}  // namespace assay
