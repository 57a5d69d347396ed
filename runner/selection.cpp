#include "runner/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/collect/collection.hpp"
#include "runner/suites.hpp"

namespace assay {
namespace {

std::vector<fs::path> files_of(const Options& options) {
  std::vector<fs::path> paths(options.arguments.begin(), options.arguments.end());
  std::ranges::copy(suite_files(options), std::back_inserter(paths));
  if (paths.empty()) paths.push_back(project_folder() / "cases");
  return case_files(paths);
}

CollectOptions collect_options(const Options& options, const std::string& device, bool trust_listings) {
  return {.device = device,
          .cache = cache_folder(options),
          .timeout = Duration(options.timeout),
          .trust_listings = trust_listings,
          .named = {options.arguments.begin(), options.arguments.end()}};
}

void refuse_clashes(const std::vector<Test>& tests) {
  std::map<std::pair<std::string, std::string>, const Test*> seen;
  for (const Test& test : tests) {
    const auto [first, is_new] = seen.try_emplace({test.case_name, test.dtype}, &test);
    if (is_new || test.load_failure || first->second->load_failure) continue;
    throw Error(fmt::format("two cases are named {}: at {}:{} and at {}:{}", test.case_name,
                            display_path(first->second->file), first->second->line, display_path(test.file),
                            test.line),
                "Rename one: results and tables know a case by its name.");
  }
}

[[noreturn]] void refuse_empty(const Options& options, const std::vector<Test>& all) {
  if (all.empty()) {
    throw Error(
        fmt::format("there are no tests in {}", fmt::join(options.arguments, ", ")),
        "A case is a function under @case(...): see docs/cases.md. A script must call what it compiles.");
  }
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Test& test : all) names.push_back(test.case_name);
  const std::string guess = nearest(options.keywords, names);
  throw Error(fmt::format("no test is selected, out of {}", all.size()),
              guess.empty() || guess == options.keywords
                  ? "Loosen -k, --dtype or --shard; `assay list` prints the tests."
                  : fmt::format("Did you mean -k {}?", shell_quote(guess)));
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  Shard shard;
  if (!text.empty() && (!RE2::FullMatch(text, R"((\d+)/(\d+))", &shard.index, &shard.count) ||
                        shard.index < 1 || shard.index > shard.count)) {
    throw Error(fmt::format("--shard {} names no shard", text), "Give K/N with K from 1 to N, such as 2/4.");
  }
  return shard;
}

void Shard::apply(std::vector<Test>& tests) const {
  std::map<std::string, size_t> positions;
  for (const Test& test : tests) positions.try_emplace(test.case_name, positions.size());
  std::erase_if(tests, [&](const Test& test) { return positions[test.case_name] % count != index - 1; });
}

Selection::Selection(const Options& options)
    : options_(options),
      keywords_(options.keywords),
      shard_(Shard::parse(options.shard)),
      device_(!options.device.empty()      ? options.device
              : keywords_.device().empty() ? "cpu"
                                           : keywords_.device()),
      files_(files_of(options)) {}

std::vector<Test> Selection::tests(Host& host, bool trust_listings) const {
  preload_suites(options_, host, device_);
  const std::vector<Test> all =
      collect_tests(host, files_, collect_options(options_, device_, trust_listings));
  std::vector<Test> picked;
  std::ranges::copy_if(all, std::back_inserter(picked), [&](const Test& test) {
    const bool has_dtype = options_.dtypes.empty() || std::ranges::count(options_.dtypes, test.dtype) > 0;
    return test.load_failure || (has_dtype && keywords_.matches(test, device_));
  });
  refuse_clashes(picked);
  shard_.apply(picked);
  if (picked.empty()) refuse_empty(options_, all);
  return picked;
}

std::vector<Test> known_tests(const Options& options) {
  Host host;
  preload_suites(options, host, "cpu");
  return collect_tests(host, files_of(options), collect_options(options, "cpu", true));
}

fs::path cache_folder(const Options& options) {
  return options.cache_dir.empty() ? home_folder() / "cache"
                                   : fs::absolute(options.cache_dir).lexically_normal();
}

}  // namespace assay
