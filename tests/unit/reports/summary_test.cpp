#include "reports/summary.hpp"

#include <gmock/gmock.h>

#include "reports/markdown.hpp"
#include "reports/pages.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Result passing(std::string name, std::string toolchain = "gcc-12.2", std::string torch = "2.14.1") {
  return {
      .case_name = std::move(name),
      .configuration = {
          .device = "cpu", .dtype = "float32", .toolchain = std::move(toolchain), .torch = std::move(torch)}};
}

Result failing(std::string name) {
  Result result = passing(std::move(name));
  result.failures = {Kind::mismatch};
  result.verdict = Verdict::fail;
  result.expected = false;
  return result;
}

std::string headline_of(const StoredRun& run) { return headline(summarise_runs({&run, 1}, nullptr)); }

TEST(Summary, HeadlineNeverPassesOffLessAsMore) {
  StoredRun run{.results = {passing("a"), passing("b")}};
  EXPECT_EQ(headline_of(run), "2 tests as expected");
  run.results[0].reached = "compiled";
  EXPECT_EQ(headline_of(run), "2 tests as expected, 1 built but not run");
  run.results[0].verdict = run.results[1].verdict = Verdict::skip;
  EXPECT_EQ(headline_of(run), "2 tests skipped, and none ran");
  run.results[0] = failing("a");
  run.info.planned = 3;
  EXPECT_EQ(headline_of(run), "Incomplete run: 1 of 2 tests unexpected, from 1 cause");
  EXPECT_EQ(headline_of({}), "No results");
}

TEST(Summary, TheLaterOfTwoResultsCounts) {
  const std::vector<StoredRun> runs{{.results = {failing("a"), failing("b")}}, {.results = {passing("a")}}};
  const Summary summary = summarise_runs(runs, nullptr);
  ASSERT_EQ(summary.tests.size(), 2);
  EXPECT_EQ(summary.tests[0].result, runs[1].results.data());
  EXPECT_THAT(summary.notes, ElementsAre(HasSubstr("1 earlier result")));
}

TEST(Summary, EachPyTorchGetsItsOwnColumn) {
  const std::vector<StoredRun> runs{{.results = {passing("a")}},
                                    {.results = {passing("a", "gcc-12.2", "2.6.0")}}};
  EXPECT_THAT(page_names(summarise_runs(runs, nullptr)),
              ElementsAre("toolchain-gcc-12.2-torch-2.14.1.html", "toolchain-gcc-12.2-torch-2.6.0.html"));
}

TEST(Summary, MissingShardsAreNoted) {
  const std::vector<StoredRun> runs{{.info = {.shard = "1/2"}}, {.info = {.shard = "2/2"}}};
  EXPECT_THAT(summarise_runs(runs, nullptr).notes, IsEmpty());
  EXPECT_THAT(summarise_runs({runs.data(), 1}, nullptr).notes, ElementsAre(HasSubstr("only shard 1/2")));
}

TEST(Summary, PagesHaveDistinctPlainNames) {
  const StoredRun run{.results = {passing("a", "../x"), passing("a", "..\\x"), passing("a", "index")}};
  EXPECT_THAT(page_names(summarise_runs({&run, 1}, nullptr)),
              ElementsAre("toolchain-..-x.html", "toolchain-..-x~1.html", "toolchain-index.html"));
}

TEST(Summary, ItsSummaryFitsAComment) {
  StoredRun run;
  for (int at = 0; at < 500; ++at) run.results.push_back(failing(std::string(600, '<') + std::to_string(at)));
  const std::string summary = markdown_summary(summarise_runs({&run, 1}, nullptr));
  EXPECT_LT(summary.size(), 65536);
  EXPECT_THAT(summary, HasSubstr("more, in the HTML report"));
}

}  // namespace
}  // namespace assay
