#include "harness/model/stored_run.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/base/error.hpp"
#include "harness/model/result_json.hpp"

namespace assay {
namespace {

std::string pick_text() { return *rc::gen::container<std::string>(rc::gen::inRange<char>(1, 127)); }

Result pick_result() {
  const auto kind = static_cast<Kind>(*rc::gen::inRange<size_t>(0, spellings(Kind()).size()));
  Result result{
      .case_name = pick_text(),
      .configuration = {.device = "cpu", .dtype = "int8", .toolchain = "gcc-1.2", .compiler = "gcc"},
      .failures = {kind},
      .verdict = Verdict::flaky,
      .expected = *rc::gen::arbitrary<bool>(),
      .attempts = {{kind}, {}},
      .findings = {{.kind = kind, .message = pick_text(), .detail = pick_text()}},
      .loops = {{.line = 3, .expression = pick_text(), .bound = Bound::data_dependent}}};
  if (*rc::gen::arbitrary<bool>()) {
    result.upstream_check = false;
    result.findings[0].mismatch = {.count = 1, .rtol = 1.3e-6, .worst = {{{}, "nan", pick_text()}}};
  }
  return result;
}

StoredRun parse(std::string_view text) {
  StoredRun run;
  parse_results(text, "results.jsonl", run);
  return run;
}

TEST(StoredResults, ReadBackHoweverTheFileWasSaved) {
  EXPECT_TRUE(rc::check([](bool bom, bool last_newline) {
    const std::vector results{pick_result(), pick_result()};
    const std::string end = *rc::gen::element<std::string>("\n", "\r\n", "\t\n\n");
    const std::string text = (bom ? "\xef\xbb\xbf" : "") + to_text(results[0]) + end + to_text(results[1]) +
                             (last_newline ? end : "");
    RC_ASSERT(parse(text).results == results);
  }));
}

TEST(StoredResults, ACutInTheLastLineCostsThatLineAlone) {
  EXPECT_TRUE(rc::check([] {
    const std::string line = to_text(pick_result());
    const StoredRun run = parse(line + "\n" + line.substr(0, *rc::gen::inRange<size_t>(1, line.size())));
    RC_ASSERT(run.results.size() == 1U && run.warnings.size() == 1U);
  }));
}

TEST(StoredResults, ADamagedLineIsReadOrRefusedWithItsNumber) {
  EXPECT_TRUE(rc::check([] {
    const std::string line = to_text(pick_result());
    std::string damaged = line;
    damaged[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, line.size()))] =
        *rc::gen::element('"', '[', '7', '\xff');
    try {
      RC_ASSERT(parse(line + "\n" + damaged + "\n" + line).results.size() == 3U);
    } catch (const Error& error) {
      RC_ASSERT(std::string(error.what()).starts_with("results.jsonl:2: "));
    }
  }));
}

TEST(StoredResults, AnUnknownDeviceIsRefused) {
  EXPECT_THAT(
      [] {
        parse(
            R"({"case": "a", "dtype": "bool", "device": "cpu.", "toolchain": "gcc", "failures": [], "verdict": "pass"})");
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("is not a device")));
}

TEST(StoredResults, TheSixFieldsAreEnough) {
  const Result result =
      parse(R"({"case": "a", "dtype": "Float32", "device": "cpu", "toolchain": "clang-asan-19.1",)"
            R"( "failures": ["Mismatch"], "verdict": "fail", "new": 1})")
          .results.at(0);
  EXPECT_EQ(result.configuration,
            (Configuration{"cpu", "float32", "clang-asan-19.1", "clang", "19.1", "", {"asan"}}));
  EXPECT_EQ(result.failures, Kinds{Kind::mismatch});
  EXPECT_FALSE(result.expected);
}

}  // namespace
}  // namespace assay
