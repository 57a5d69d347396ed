#include "runner/commands/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "harness/base/hash.hpp"
#include "harness/base/machine.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/collect/collection.hpp"
#include "harness/compile/cache_folder.hpp"
#include "runner/commands/suites.hpp"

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
          .jobs = jobs_of(options),
          .trust_listings = trust_listings,
          .named = {options.arguments.begin(), options.arguments.end()}};
}

void refuse_clashes(const std::vector<Test>& tests) {
  std::map<std::pair<std::string, std::string>, const Test*> seen;
  for (const Test& test : tests) {
    const auto [first, is_new] = seen.try_emplace({test.case_name, test.dtype}, &test);
    if (is_new || test.load_failure || first->second->load_failure) continue;
    throw Error(fmt::format("two cases are named {}: at {}:{} and at {}:{}", test.case_name,
                            display_path(first->second->location()), first->second->line,
                            display_path(test.location()), test.line),
                "Rename one: results and tables know a case by its name.");
  }
}

/// Paths are left out, since they differ between machines. The order counts only where it decides the shards.
std::string digest_of(const std::vector<Test>& tests, const Options& options, const std::string& device) {
  std::vector<std::string> names;
  names.reserve(tests.size());
  for (const Test& test : tests) names.push_back(test.case_name + ' ' + test.dtype);
  if (options.shard.empty()) std::ranges::sort(names);
  return hash_of({fmt::format("{}", fmt::join(names, "\n")), device, name_of(options.wrapper),
                  fmt::format("{} {} {}{}", options.samples, options.stress, options.last_failed,
                              options.static_shapes ? " static" : "")});
}

constexpr const char* what_is_a_test =
    "A case is a function under @case(...): see docs/cases.md. A script must call the function that "
    "torch.compile returns.";

/// Beside a file that passes, such a one would go unnoticed. A shell's `*.py` also names a package's own
/// files.
void refuse_files_without_tests(const Options& options, const std::vector<Test>& all) {
  std::set<fs::path> holders;
  for (const Test& test : all) holders.insert(test.file);
  for (const fs::path path : options.arguments) {
    if (fs::is_directory(path) || path.filename() == "__init__.py" || path.filename() == "conftest.py")
      continue;
    if (std::ranges::none_of(holders, [&](const fs::path& file) { return fs::equivalent(file, path); }))
      throw Error(fmt::format("there are no tests in {}", path.string()), what_is_a_test);
  }
}

void report_missing(TestNames wanted, const std::vector<Test>& all, const Options& options) {
  constexpr size_t most_named = 10;
  for (const Test& test : all) wanted.erase({test.case_name, test.dtype});
  if (wanted.empty()) return;
  Words names;
  for (const auto& [name, dtype] : wanted | std::views::take(most_named))
    names.push_back(fmt::format("{} [{}]", name, dtype));
  const std::string cause = fmt::format("{} names {} that no file has: {}{}", display_path(options.only),
                                        count_of(wanted.size(), "test"), fmt::join(names, ", "),
                                        wanted.size() > most_named ? ", ..." : "");
  // They may be in a file that does not load or that skips itself, which the run reports.
  if (std::ranges::any_of(all,
                          [](const Test& test) { return test.load_failure || !test.skip_reason.empty(); }))
    return print_warning(cause);
  throw Error(cause, "Name the files that hold them, or take them off the list.");
}

[[noreturn]] void refuse_empty(const Options& options, const std::vector<Test>& all) {
  if (all.empty()) {
    throw Error(fmt::format("there are no tests in {}", fmt::join(options.arguments, ", ")), what_is_a_test);
  }
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Test& test : all) names.push_back(test.case_name);
  const std::string guess = nearest(options.keywords, names);
  throw Error(fmt::format("no test is selected, out of {}", all.size()),
              guess.empty() || guess == options.keywords
                  ? "Check -k, --dtype and --shard. `assay list` prints all tests."
                  : fmt::format("Did you mean -k {}?", shell_quote(guess)));
}

}  // namespace

TestNames parse_test_names(std::string_view text, const std::string& file) {
  TestNames names;
  int number = 0;
  for (const auto line : split_lines(without_bom(text))) {
    ++number;
    if (trim(line).empty()) continue;
    const Json test = parse_json(line);
    if (!test.is_object() || !test.value("case", Json()).is_string() ||
        !test.value("dtype", Json()).is_string()) {
      throw Error(
          fmt::format("{}:{}: this line names no test", file, number),
          R"(Each line must look like {"case": "softmax_rows", "dtype": "float32"}, as `assay list --json` prints them.)");
    }
    names.emplace(test["case"], test["dtype"]);
  }
  return names;
}

Selection::Selection(const Options& options)
    : options_(options),
      keywords_(options.keywords),
      shard_(Shard::parse(options.shard)),
      device_(device_of(options)),
      files_(files_of(options)) {
  if (!options.only.empty())
    only_ = parse_test_names(read_file(options.only, 2048 * mebibyte), display_path(options.only));
}

Picked Selection::pick(ForkServer& server, bool trust_listings, const std::set<fs::path>& outdated) const {
  preload_suites(options_, server, device_);
  std::vector<Test> all = collect(server, trust_listings, outdated);
  refuse_files_without_tests(options_, all);
  tell_apart(all);
  for (Test& test : all) take_name_asked_for(test);
  if (only_) report_missing(*only_, all, options_);
  std::vector<Test> matching;
  std::ranges::copy_if(all, std::back_inserter(matching),
                       [&](const Test& test) { return test.load_failure || matches(test); });
  refuse_clashes(matching);

  Picked picked{.digest = digest_of(matching, options_, device_), .total = matching.size()};
  for (const Test& test : matching) picked.loads.emplace(test.file, !test.load_failure);
  for (const Test& test : all) picked.dtypes[test.case_name].push_back(test.dtype);
  std::vector<std::string> cases;
  std::ranges::transform(matching, std::back_inserter(cases), &Test::case_name);
  const std::vector<bool> ours = shard_.members(cases);
  for (size_t at = 0; at < matching.size(); ++at) {
    if (ours[at]) picked.tests.push_back(std::move(matching[at]));
  }
  if (picked.tests.empty()) refuse_empty(options_, all);
  return picked;
}

/// With -k, a file is not imported if it is unchanged and had no match.
std::vector<Test> Selection::collect(ForkServer& server, bool trust_listings,
                                     const std::set<fs::path>& outdated) const {
  CollectOptions afresh = collect_options(options_, device_, trust_listings);
  afresh.outdated = outdated;
  if (trust_listings || options_.keywords.empty() || files_.size() == 1)
    return collect_tests(server, files_, afresh);
  std::vector<Test> tests;
  for (const fs::path& file : files_) {
    std::vector<Test> found = collect_tests(server, {&file, 1}, collect_options(options_, device_, true));
    if (std::ranges::any_of(found, [&](const Test& test) { return !test.load_failure && may_match(test); })) {
      found = collect_tests(server, {&file, 1}, afresh);
    }
    std::ranges::move(found, std::back_inserter(tests));
  }
  // What a file defines may depend on more than files.
  const bool any = std::ranges::any_of(tests, [&](const Test& test) { return may_match(test); });
  return any ? tests : collect_tests(server, files_, afresh);
}

/// A rerun line or a list from a run of several files may call a test by a longer name than it needs here.
void Selection::take_name_asked_for(Test& test) const {
  if (test.qualified.empty()) return;
  for (const std::string& name : {test.family() + '.' + test.qualified, test.qualified}) {
    if ((only_ && only_->contains({name, test.dtype})) ||
        contains(options_.keywords, keyword_for(name, device_))) {
      test.case_name = name;
      return;
    }
  }
}

bool Selection::may_match(Test test) const {
  take_name_asked_for(test);
  return matches(test);
}

bool Selection::matches(const Test& test) const {
  return (options_.dtypes.empty() || std::ranges::count(options_.dtypes, test.dtype) > 0) &&
         (!only_ || only_->contains({test.case_name, test.dtype})) && keywords_.matches(test, device_);
}

std::vector<Test> known_tests(const Options& options) {
  ForkServer server;
  preload_suites(options, server, "cpu");
  auto tests = collect_tests(server, files_of(options), collect_options(options, "cpu", true));
  tell_apart(tests);
  return tests;
}

std::string device_of(const Options& options) {
  if (!options.device.empty()) return options.device;
  const std::string named = Keywords(options.keywords).device();
  return named.empty() ? "cpu" : named;
}

int jobs_of(const Options& options) {
  if (options.jobs > 0) return options.jobs;
  constexpr size_t memory_per_job = 1536 * mebibyte;  // A batch's workers, and a compiler with a batch.
  return static_cast<int>(std::clamp<size_t>(usable_memory() / memory_per_job, 1, usable_cores()));
}

fs::path cache_folder(const Options& options) {
  return claim_cache_in(options.cache_dir.empty() ? home_folder() / "cache"
                                                  : fs::absolute(options.cache_dir).lexically_normal());
}

}  // namespace assay
