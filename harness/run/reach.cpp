#include "harness/run/reach.hpp"

#include <fmt/format.h>

#include <optional>

#include "harness/execute/build_result.hpp"

namespace assay {
namespace {

/// The further failures that would make the result an expected one.
std::optional<Kinds> unseen_failures(const Expectations& expectations, const Toolchain& toolchain,
                                     const Result& result) {
  // A test stops at its first kernel, so graphs that would come later are unseen too.
  std::vector kinds{Kind::mismatch,  Kind::crash,      Kind::timeout,
                    Kind::sanitizer, Kind::recompiles, Kind::codegen_error};
  if (toolchain.reach == "compiled") kinds.push_back(Kind::link_error);
  for (size_t subset = 1; subset < size_t{1} << kinds.size(); ++subset) {
    Kinds unseen;
    for (size_t at = 0; at < kinds.size(); ++at) {
      if ((subset >> at & 1) != 0) unseen.insert(kinds[at]);
    }
    Result supposed{.case_name = result.case_name,
                    .configuration = result.configuration,
                    .failures = result.failures,
                    .marked_xfail = result.marked_xfail};
    supposed.failures.insert(unseen.begin(), unseen.end());
    expectations.judge(supposed);
    if (supposed.expected) return unseen;
  }
  return std::nullopt;
}

}  // namespace

void build_result_within_reach(const TestRecord& record, const Toolchain& toolchain, Result& result) {
  if (record.built_by_inductor && !toolchain.is_plain()) {
    result.skip_reason =
        "Inductor builds and loads this test's code itself, so only a plain compiler can run it";
    return;
  }
  build_result(record, result);
  // What fell back to ATen ran in Python, and says nothing of the toolchain.
  if (result.reached == "ran" && !record.ran_kernel && (toolchain.is_foreign() || !toolchain.runs())) {
    result.reached = result.code.empty() ? "" : "emitted";
  }
}

void judge_within_reach(const Expectations& expectations, const Toolchain& toolchain, Result& result) {
  expectations.judge(result);
  if (result.expected || toolchain.runs() || result.reached != toolchain.reach) return;
  if (const auto unseen = unseen_failures(expectations, toolchain, result)) {
    result.skip_reason =
        fmt::format("{} only, so the expected {} cannot show", result.reached, join_kinds(*unseen));
    result.failures.clear();
    result.findings.clear();
    result.attempts.clear();
    expectations.judge(result);
  }
}

}  // namespace assay
