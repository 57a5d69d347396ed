#include "harness/changes/reuse.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {
namespace {

using ResultKey = std::tuple<std::string, std::string, std::string>;  ///< case, dtype and toolchain

ResultKey key_of_result(const Result& result) {
  return {result.case_name, result.configuration.dtype, result.configuration.toolchain};
}

std::optional<StoredRun> try_load_run(const fs::path& folder) try {
  return load_run(folder);
} catch (const Error&) {
  return std::nullopt;
}

/// What speaks against a result although nothing has changed, or "". It judges the result again.
std::string why_doubted(Result& result, const Plan& plan, const Expectations& expectations) {
  const Verdict stored = result.verdict;
  // Whether such a test is a skip depends on the tables, and what it did before is not stored.
  if (stored == Verdict::skip && (result.entry || !result.reached.empty()))
    return "the tables made it a skip";
  expectations.judge(result);
  if (result.verdict != stored) return "the tables judge it otherwise now";
  if (result.failures.contains(Kind::timeout)) return "it ran out of time";
  if (result.attempts.size() > 1 && result.attempts[0] != result.attempts[1]) return "it was flaky";
  if (result.expected) return "";
  if (result.attempts.empty()) return "its result was not confirmed";
  return plan.debug ? "it failed, and --pdb is to stop there" : "";
}

}  // namespace

bool needs_no_worker(const Test& test, const Toolchain& toolchain, const Result& blank,
                     const Expectations& expectations) {
  return test.load_failure || !test.skip_reason.empty() || !toolchain.skip_reason.empty() ||
         expectations.skips(blank);
}

std::optional<Resumed> reuse_from(const fs::path& folder, const Plan& plan, const Expectations& expectations,
                                  Changes& changes, Dependencies& next, Reruns& reruns) {
  std::optional<StoredRun> last = try_load_run(folder);
  std::map<ResultKey, Result*> results;
  Resumed kept{.is_new_run = true};
  if (last) {
    for (Result& result : last->results) results[key_of_result(result)] = &result;
    kept.info = last->info;
  }
  for (const Test& test : plan.tests) {
    for (const Toolchain& toolchain : plan.toolchains) {
      const Result blank = blank_result(plan, kept.info, test, toolchain);
      if (needs_no_worker(test, toolchain, blank, expectations)) continue;
      const TestKey key = test_key_of(test, toolchain.name);
      std::string reason = plan.coverage ? "--coverage is counted anew" : changes.why_rerun(key);
      const auto found = results.find(key_of_result(blank));
      if (reason.empty() && found == results.end()) reason = "the last run has no result for it";
      if (reason.empty()) {
        Result& result = *found->second;
        result.line = blank.line;
        result.rerun = blank.rerun;
        result.marked_xfail = blank.marked_xfail;
        reason = why_doubted(result, plan, expectations);
      }
      if (!reason.empty()) {
        reruns[reason].insert(test.case_name + ' ' + test.dtype);
        continue;
      }
      kept.results.emplace_back(std::move(*found->second)).reused = true;
      changes.carry_over(key, next);
    }
  }
  return kept.results.empty() ? std::nullopt : std::optional(std::move(kept));
}

void drop_outdated(Resumed& resumed, const Plan& plan, Changes& changes, Dependencies& next, Reruns& reruns) {
  std::map<std::pair<std::string, std::string>, const Test*> tests;
  for (const Test& test : plan.tests) tests[{test.case_name, test.dtype}] = &test;
  std::erase_if(resumed.results, [&](const Result& result) {
    const Test& test = *tests.at({result.case_name, result.configuration.dtype});
    const TestKey key = test_key_of(test, result.configuration.toolchain);
    // Or else a run of tests that start programs could never be finished in parts.
    const std::string reason = changes.why_rerun(key, true);
    if (reason.empty()) {
      changes.carry_over(key, next);
    } else if (result.skip_reason.empty()) {
      reruns[reason].insert(test.case_name + ' ' + test.dtype);
    }
    return !reason.empty();
  });
}

}  // namespace assay
