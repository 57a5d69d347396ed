#include "harness/model/stored_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "harness/base/error.hpp"
#include "harness/base/machine.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/text.hpp"
#include "harness/model/result_json.hpp"

namespace assay {
namespace {

constexpr size_t max_results_size = 2048 * mebibyte;
constexpr size_t max_line_size = 16 * mebibyte;
constexpr const char* line_hint = "Fix or delete that line, or run the tests again.";

/// Why `json` is not a `value`, if it is not.
std::optional<Error> convert(const Json& json, auto& value) {
  try {
    from_json(json, value);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return Error(fmt::format("a field has the wrong type: {}", what.substr(what.find("] ") + 2)));
  }
}

RunInfo load_info(const fs::path& path) {
  const std::string text = read_file(path);
  const Json json = parse_json(without_bom(text));
  RunInfo info;
  // The version comes first: a newer format may differ in any other way.
  if (json.is_object() && json.value("format", Json(0)) > results_format) {
    const auto line = 1 + std::ranges::count(text.substr(0, text.find("\"format\"")), '\n');
    throw Error(fmt::format("{}:{}: format {} is newer than this assay reads ({})", display_path(path), line,
                            to_text(json["format"]), results_format),
                "Upgrade assay.");
  }
  if (const auto error = json.is_discarded() ? Error("this " + why_not_json(text)) : convert(json, info)) {
    throw Error(fmt::format("{}: {}", display_path(path), error->what()), "Fix or delete that file.");
  }
  return info;
}

struct ParsedLine {
  std::optional<Result> result;
  std::optional<Error> error;
  bool cut_off = false;
};

ParsedLine parse_line(std::string_view line) {
  if (line.empty()) return {};
  if (line.size() > max_line_size) return {.error = Error("the line is longer than the limit of 16 MiB")};
  if (line.starts_with("<<<<<<<") || line.starts_with("=======") || line.starts_with(">>>>>>>")) {
    return {.error = Error("a merge-conflict marker", "Resolve the conflict, or run the tests again.")};
  }
  const Json json = parse_json(line);
  if (json.is_discarded()) {
    return {.error = Error("this line " + why_not_json(line)),
            .cut_off = line.starts_with('{') && !Json::accept(line)};
  }
  ParsedLine parsed;
  parsed.error = convert(json, parsed.result.emplace());
  return parsed;
}

/// assay 0.1 recorded what a run selected only in the words of commands.
void migrate_selection(StoredRun& run) {
  static const RE2 samples(R"( --samples (\d+))");
  if (!run.results.empty()) RE2::PartialMatch(run.results[0].rerun, samples, &run.info.samples);
  static const RE2 narrowing("--(dtype|only|last-failed).*");
  static const RE2 dtype("(?i)float|int|bool|complex");
  const std::vector<std::string>& words = run.info.command;
  for (size_t at = 1; at < words.size(); ++at) {
    const bool is_keywords = words[at].starts_with("-k") || words[at - 1] == "-k";
    if ((at == 1 && words[at] == "merge") || RE2::FullMatch(words[at], narrowing) ||
        (is_keywords && RE2::PartialMatch(words[at], dtype))) {
      run.info.narrowing = Narrowing::unlisted;
    }
  }
}

}  // namespace

void parse_results(std::string_view text, const std::string& file, StoredRun& run) {
  auto lines = split_lines(without_bom(text));
  while (!lines.empty() && trim(lines.back()).empty()) lines.pop_back();
  std::vector<ParsedLine> parsed(lines.size());
  for_each_number(lines.size(), lines.size() > 4096 ? usable_cores() : 1,
                  [&](size_t at) { parsed[at] = parse_line(trim(lines[at])); });

  run.results.reserve(run.results.size() + parsed.size());
  for (size_t at = 0; at < parsed.size(); ++at) {
    auto& [result, error, cut_off] = parsed[at];
    if (cut_off && at + 1 == parsed.size()) {
      run.warnings.push_back(fmt::format("{}:{}: the last line is cut off, and was left out", file, at + 1));
    } else if (error) {
      throw Error(fmt::format("{}:{}: {}", file, at + 1, error->what()),
                  error->hint().empty() ? line_hint : error->hint());
    } else if (result) {
      Configuration& configuration = result->configuration;
      if (configuration.torch.empty()) configuration.torch = run.info.torch;
      if (configuration.isa.empty() && configuration.device == "cpu") configuration.isa = run.info.isa;
      run.results.push_back(std::move(*result));
    }
  }
}

StoredRun load_run(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? path / "results.jsonl" : path;
  if (!fs::exists(file)) {
    throw Error(fmt::format("there are no results in {}", display_path(path)),
                "Run `assay run` first, or name a run's folder or its results.jsonl.");
  }
  StoredRun run{.folder = fs::absolute(file).parent_path()};
  if (fs::exists(run.folder / "run.json")) run.info = load_info(run.folder / "run.json");
  parse_results(read_file(file, max_results_size), display_path(file), run);
  if (run.info.narrowing == Narrowing::unknown) migrate_selection(run);
  return run;
}

std::string why_incomplete(const StoredRun& run) {
  const size_t found = run.results.size();
  const std::string share = run.info.planned > found
                                ? fmt::format("{} of {} results", found, run.info.planned)
                                : count_of(found, "result");
  if (run.info.state == RunState::interrupted) return fmt::format("was interrupted, and has {}", share);
  if (run.info.state == RunState::running)
    return fmt::format("was killed or is still going, and has {}", share);
  if (run.info.state == RunState::partial || run.info.state == RunState::stopped || run.info.planned > found)
    return fmt::format("is partial: it has {}", share);
  if (!run.warnings.empty()) return fmt::format("is partial: {}", fmt::join(run.warnings, "; "));
  return found == 0 ? "is empty: it has no results" : "";
}

bool is_all_skipped(const StoredRun& run) {
  return !run.results.empty() && std::ranges::all_of(run.results, [](const Result& result) {
    return result.verdict == Verdict::skip;
  });
}

}  // namespace assay
