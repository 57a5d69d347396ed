#include "runner/ctest/selected.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/process.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

fs::path parent_process() { return fmt::format("/proc/{}", ::getppid()); }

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

}  // namespace assay
