#include "runner/ctest/selected.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/process.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

fs::path parent_process() { return fmt::format("/proc/{}", ::getppid()); }

/// The program that started this one if it is ctest, or else nothing.
fs::path parent_ctest() {
  std::error_code ignored;
  const fs::path program = fs::read_symlink(parent_process() / "exe", ignored);
  return program.filename().string().starts_with("ctest") ? program : fs::path();
}

std::vector<std::string> parent_arguments() { return split(read_file(parent_process() / "cmdline"), '\0'); }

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
  const fs::path ctest = parent_ctest();
  if (ctest.empty()) return std::nullopt;
  Command command{.words = selecting_arguments(parent_arguments()), .folder = build_folder};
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

std::optional<double> timeout_given_to_ctest() {
  if (parent_ctest().empty()) return std::nullopt;
  static const RE2 option("--timeout=(.*)");
  const std::vector<std::string> words = parent_arguments();
  double seconds = 0;
  for (size_t at = 1; at < words.size(); ++at) {
    const bool has_value_next = words[at] == "--timeout" && at + 1 < words.size();
    RE2::FullMatch(has_value_next ? words[at] + "=" + words[at + 1] : words[at], option, &seconds);
  }
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace assay
