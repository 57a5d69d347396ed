#include "runner/commands/options.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/store/previous_runs.hpp"

namespace assay {
namespace {

/// base.txt and then the others, by name.
std::vector<fs::path> tables_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == ".txt") files.push_back(file.path());
  }
  std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair(file.stem() != "base", file); });
  if (files.empty()) files.push_back(folder / "base.txt");
  return files;
}

}  // namespace

std::vector<fs::path> table_files(const Options& options) {
  if (options.expectations.empty()) {
    const fs::path own = working_folder() / "expectations";
    return tables_in(fs::is_directory(own) ? own : project_folder() / "expectations");
  }
  std::vector<fs::path> files;
  for (const std::string& name : options.expectations) {
    if (name == "none") continue;
    const fs::path path = fs::absolute(name).lexically_normal();
    std::ranges::copy(fs::is_directory(path) ? tables_in(path) : std::vector{path},
                      std::back_inserter(files));
  }
  return files;
}

fs::path run_named(const std::string& word, const Options& options) {
  static const RE2 age(R"(@(\d{1,9}))");
  size_t back = 0;
  if (!RE2::FullMatch(word, age, &back) || fs::exists(word)) return word;
  if (back == 0) return options.out;
  const std::vector<fs::path> runs = previous_runs(options.out);
  if (back <= runs.size()) return runs[back - 1];
  throw Error(fmt::format("there is no run {}: {} keeps {}", word, display_path(options.out),
                          count_of(runs.size(), "previous run")),
              "@0 is the last run, and @1 the one before. --out names another folder.");
}

StoredRun open_run(const fs::path& path) {
  StoredRun run = load_run(path);
  for (const auto& warning : run.warnings) print_warning(warning);
  return run;
}

std::vector<StoredRun> open_runs(const Options& options) {
  std::vector<StoredRun> runs;
  if (options.arguments.empty()) runs.push_back(open_run(options.out));
  for (const auto& word : options.arguments) runs.push_back(open_run(run_named(word, options)));
  return runs;
}

}  // namespace assay
