#include "runner/ctest/session.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/process.hpp"
#include "harness/base/text.hpp"
#include "harness/model/result_json.hpp"
#include "harness/model/stored_run.hpp"
#include "harness/run/output.hpp"

namespace assay {
namespace {

fs::path parent_process() { return fmt::format("/proc/{}", ::getppid()); }

/// A process id is used again, but not with the same start time.
std::string parent_identity() {
  const std::string status = read_file(parent_process() / "stat");
  constexpr size_t start_time = 19;  // Counted from the field after the name.
  return fmt::format("{}-{}", ::getppid(), split(status.substr(status.rfind(')') + 1), ' ').at(start_time));
}

/// Those of ctest's arguments that select tests. The others might make it write or run something.
std::vector<std::string> selecting_arguments(const std::vector<std::string>& words) {
  static const RE2 option(
      "-(?:R|E|LE|L|I|U|C)(.*)|"
      "--(?:(?:tests|exclude|label)-regex|label-exclude|tests-information|union|build-config|(?:tests|"
      "exclude)-from-file)(=.*)?");
  std::vector<std::string> kept;
  for (size_t at = 1; at < words.size(); ++at) {
    std::string short_value;
    std::string long_value;
    if (words[at] == "--rerun-failed") kept.push_back(words[at]);
    if (!RE2::FullMatch(words[at], option, &short_value, &long_value)) continue;
    kept.push_back(words[at]);
    if (short_value.empty() && long_value.empty() && at + 1 < words.size()) kept.push_back(words[++at]);
  }
  return kept;
}

}  // namespace

std::optional<std::set<std::string>> selected_by_ctest(const fs::path& build_folder) {
  // CTest tells a fixture nothing of the selection, so it is asked again, for the list alone.
  std::error_code ignored;
  const fs::path ctest = fs::read_symlink(parent_process() / "exe", ignored);
  if (!ctest.filename().string().starts_with("ctest")) return std::nullopt;
  Command command{.words = selecting_arguments(split(read_file(parent_process() / "cmdline"), '\0')),
                  .folder = build_folder};
  command.words.insert(command.words.begin(), {ctest, "--show-only"});
  command.output_kept = 64 * mebibyte;
  const Completed listing = run_program(command, Duration(600));
  if (!listing.succeeded()) return std::nullopt;
  static const RE2 test(R"(\s*Test\s+#\d+: (.*))");
  std::set<std::string> names;
  for (const auto line : split_lines(listing.output)) {
    if (std::string name; RE2::FullMatch(std::string(line), test, &name)) names.insert(name);
  }
  return names;
}

Handover::Handover(const fs::path& folder) : folder_(folder / "handover" / parent_identity()) {}

void Handover::clear() const { fs::remove_all(folder_.parent_path()); }

void Handover::leave(const std::string& test, const std::vector<Result>& results) const {
  std::string lines;
  for (const Result& result : results) lines += to_text(result) + '\n';
  write_file(folder_ / file_name_for(test), lines);
}

std::optional<std::vector<Result>> Handover::take(const std::string& test) const {
  const fs::path file = folder_ / file_name_for(test);
  if (!fs::exists(file)) return std::nullopt;
  StoredRun run;
  parse_results(read_file(file), file, run);
  fs::remove(file);
  return run.results;
}

}  // namespace assay
