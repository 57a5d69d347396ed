#include "reports/page_data.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "harness/base/machine.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/text.hpp"
#include "harness/model/explained.hpp"
#include "harness/model/result_json.hpp"
#include "harness/table/diff.hpp"
#include "harness/table/draft.hpp"
#include "reports/attachments.hpp"
#include "reports/escape.hpp"
#include "reports/pages.hpp"

namespace assay {
namespace {

constexpr size_t tests_per_chunk = 64;

/// Gives each distinct text a number, so that it is written once.
class Pool {
 public:
  size_t add(const std::string& text) {
    const auto [place, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    return place->second;
  }
  Json take() { return std::move(texts_); }

 private:
  std::unordered_map<std::string, size_t> numbers_;
  Json texts_ = Json::array();
};

/// As `to_text`, with the strings made printable on the way; they are nearly all of the bytes.
void append_value(std::string& script, const Json& value) {
  if (const auto* text = value.get_ptr<const std::string*>()) {
    append_script_string(script, *text);
  } else if (value.is_number_unsigned()) {
    script += std::to_string(value.get<uint64_t>());
  } else if (value.is_number_integer()) {
    script += std::to_string(value.get<int64_t>());
  } else if (value.is_primitive()) {
    script += to_text(value);
  } else {
    script += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) script += ',';
      if (value.is_object()) script.append("\"").append(item.key()).append("\":");
      append_value(script, *item);
    }
    script += value.is_object() ? '}' : ']';
  }
}

void write_script(const fs::path& folder, const std::string& name, const Json& data) {
  std::string script = fmt::format("assayData(\"{}\", ", name);
  append_value(script, data);
  write_file(folder / (name + ".js"), script.append(");\n"));
}

/// What reading a test's files brought to light.
struct CodeState {
  bool is_missing = false;
  bool has_changed = false;
};
using Survey = std::vector<CodeState>;

/// What the tests of one details file share.
struct Chunk {
  AttachmentReader reader;
  Pool texts;
};

Json files_of(const ReportedTest& test, const StoredRun* baseline, Chunk& chunk, CodeState& state) {
  static constexpr std::array roles{"source", "code", "command", "log", "diff"};
  std::vector<Attachment> attachments = chunk.reader.attachments(*test.run, *test.result);
  if (test.before != nullptr) {
    Attachment diff = chunk.reader.diff(*baseline, *test.before, attachments);
    state.has_changed = !diff.text.empty();
    if (state.has_changed || !diff.problem.empty()) attachments.push_back(std::move(diff));
  }
  Json files = Json::array();
  for (const Attachment& attachment : attachments) {
    Json& file = files.emplace_back();
    file["role"] = roles.at(static_cast<size_t>(attachment.role));
    file["name"] = attachment.name;
    if (attachment.problem.empty()) {
      file["text"] = chunk.texts.add(attachment.text);
    } else {
      file["problem"] = attachment.problem;
      state.is_missing |=
          attachment.role == Attachment::Role::code || attachment.role == Attachment::Role::diff;
    }
  }
  return files;
}

Json details_of(const ReportedTest& test, const StoredRun* baseline, Chunk& chunk, CodeState& state) {
  Json details = *test.result;
  details["files"] = files_of(test, baseline, chunk, state);
  if (!test.result->expected) details["expecting"] = line_expecting(*test.result);
  if (const std::string command = explain_command_for(*test.result, test.run->folder); !command.empty()) {
    details["explain"] = command;
    details["explanation"] = chunk.reader.explanation(*test.run, *test.result);
  }
  if (test.before != nullptr) {
    const Configuration& under = test.before->configuration;
    details["before"] = fmt::format("{} on {}{}", outcome_of(*test.before), under.toolchain,
                                    under.torch.empty() ? "" : " with PyTorch " + under.torch);
  }
  return details;
}

void write_chunk(const Summary& summary, size_t number, const fs::path& folder, Survey& survey) {
  Chunk chunk;
  Json tests = Json::array();
  const size_t end = std::min(summary.tests.size(), (number + 1) * tests_per_chunk);
  for (size_t at = number * tests_per_chunk; at < end; ++at) {
    tests.push_back(details_of(summary.tests[at], summary.baseline, chunk, survey[at]));
  }
  write_script(folder, fmt::format("details-{}", number),
               Json::array({std::move(tests), chunk.texts.take()}));
}

Survey write_chunks(const Summary& summary, const fs::path& folder) {
  Survey survey(summary.tests.size());
  const size_t count = (summary.tests.size() + tests_per_chunk - 1) / tests_per_chunk;
  for_each_number(count, count > 8 ? usable_cores() : 1,
                  [&](size_t chunk) { write_chunk(summary, chunk, folder, survey); });
  return survey;
}

int bits_of(const Kinds& kinds) {
  int bits = 0;
  for (const Kind kind : kinds) bits |= 1 << static_cast<int>(kind);
  return bits;
}

/// In the order of `unpackTest` in data.js.
Json row_of(const ReportedTest& test, Pool& words) {
  const Result& result = *test.result;
  const Configuration& under = result.configuration;
  return Json::array(
      {words.add(result.case_name), words.add(under.dtype), words.add(under.device),
       words.add(name_of(under.wrapper)), words.add(result.family), words.add(shortfall(result)), test.column,
       static_cast<int>(result.verdict), result.expected ? 1 : 0, bits_of(result.failures),
       test.group ? static_cast<int>(*test.group) : -1, std::llround(result.seconds.total() * 1000)});
}

Json columns_of(const Summary& summary) {
  std::vector<Seconds> spent(summary.columns.size());
  for (const ReportedTest& test : summary.tests) {
    const Seconds& seconds = test.result->seconds;
    Seconds& sum = spent[test.column];
    sum = {sum.eager + seconds.eager, sum.codegen + seconds.codegen, sum.compile + seconds.compile,
           sum.run + seconds.run};
  }
  const std::vector<std::string> pages = page_names(summary);
  Json columns = Json::array();
  for (size_t at = 0; at < pages.size(); ++at) {
    const Column& column = summary.columns[at];
    Json& json = columns.emplace_back();
    json["label"] = column.label;
    json["page"] = pages[at];
    json["torch"] = column.torch;
    json["compiler"] = column.info.compiler;
    json["version"] = column.info.version;
    json["isa"] = column.info.isa;
    json["flags"] = shell_join(column.info.flags);
    json["seconds"] = Json::array({spent[at].eager, spent[at].codegen, spent[at].compile, spent[at].run});
  }
  return columns;
}

Json causes_of(const Summary& summary) {
  Json causes = Json::array();
  for (const Group& group : summary.groups) {
    Json& json = causes.emplace_back();
    json["origin"] = static_cast<int>(group.cause.origin);
    json["label"] = group.cause.label;
    json["title"] = group.cause.title;
  }
  return causes;
}

Json describe(const RunInfo& info) {
  Json json = info;
  json["command"] = shell_join(info.command);
  json["seed"] = std::to_string(info.seed);  // JavaScript's numbers have 53 bits.
  return json;
}

Json changes_of(const Summary& summary, const Survey& survey) {
  static constexpr std::array names{"code", "regression", "fix", "changed", "added"};
  Json changes = Json::array();
  for (size_t at = 0; at < summary.tests.size(); ++at) {
    const ReportedTest& test = summary.tests[at];
    if (test.change == Change::none && !survey[at].has_changed) continue;
    changes.push_back(Json::array({at, names.at(static_cast<size_t>(test.change)),
                                   test.before != nullptr ? outcome_of(*test.before) : "",
                                   outcome_of(*test.result), survey[at].has_changed}));
  }
  Json vanished = Json::array();
  for (const Result* result : summary.vanished)
    vanished.push_back(Json::array({title_of(*result), outcome_of(*result)}));
  Json json;
  json["run"] = describe(summary.baseline->info);
  json["summary"] = change_summary(summary);
  json["changes"] = std::move(changes);
  json["vanished"] = std::move(vanished);
  return json;
}

/// For each test with parts that were not compared: its number, how many they are, and the first of them.
Json unchecked_of(const Summary& summary) {
  Json rows = Json::array();
  for (size_t at = 0; at < summary.tests.size(); ++at) {
    const std::vector<Unchecked>& parts = summary.tests[at].result->unchecked;
    if (!parts.empty()) rows.push_back(Json::array({at, parts.size(), parts[0].what, parts[0].why}));
  }
  return rows;
}

Json index_of(const Summary& summary, const Survey& survey) {
  Json index;
  index["headline"] = headline(summary);
  index["gaps"] = summary.gaps;
  index["notes"] = summary.notes;
  if (const auto lost = std::ranges::count_if(survey, &CodeState::is_missing); lost > 0) {
    index["notes"].push_back(fmt::format("The emitted code of {} was deleted or is missing from this report.",
                                         count_of(lost, "test")));
  }
  index["runs"] = Json::array();
  for (const StoredRun& run : summary.runs) index["runs"].push_back(describe(run.info));
  if (summary.baseline != nullptr) index["baseline"] = changes_of(summary, survey);
  index["verdicts"] = spellings(Verdict());
  index["kinds"] = spellings(Kind());
  index["origins"] = {heading_of(Origin::pytorch), heading_of(Origin::setup), heading_of(Origin::table)};
  index["columns"] = columns_of(summary);
  index["causes"] = causes_of(summary);
  index["unchecked"] = unchecked_of(summary);
  index["testsPerChunk"] = tests_per_chunk;
  Pool words;
  Json rows = Json::array();
  for (const ReportedTest& test : summary.tests) rows.push_back(row_of(test, words));
  index["words"] = words.take();
  index["tests"] = std::move(rows);  // Last, because an object copies its members as it grows.
  return index;
}

}  // namespace

void write_page_data(const Summary& summary, const fs::path& folder) {
  make_folder(folder);
  write_script(folder, "index", index_of(summary, write_chunks(summary, folder)));
}

}  // namespace assay
