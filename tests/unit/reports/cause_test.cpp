#include "reports/cause.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

Result failing_with(std::string name, std::vector<Finding> findings) {
  Result result{.case_name = std::move(name), .verdict = Verdict::fail, .expected = false};
  for (const Finding& finding : findings) result.failures.insert(finding.kind);
  result.findings = std::move(findings);
  return result;
}

Cause cause(const std::string& name, Kind kind, const std::string& message) {
  return cause_of(failing_with(name, {{kind, message}})).value();
}

TEST(Cause, OneCompilerErrorIsOneCauseWhateverItsPlaceAndTemporaries) {
  const Cause first = cause("a", Kind::compile_error, "graph0.py:17:5: error: 'tmp3' was not declared");
  EXPECT_EQ(first.title, "'tmp3' was not declared");
  EXPECT_EQ(first.key, cause("b", Kind::compile_error, "graph1.py:90: error: 'tmp41' was not declared").key);
  EXPECT_NE(first.key, cause("b", Kind::compile_error, "graph0.py:17:5: error: 'tmp3' is ambiguous").key);
}

TEST(Cause, DigitsOfNamesTellCausesApart) {
  EXPECT_NE(cause("a", Kind::link_error, "undefined: log2").key,
            cause("a", Kind::link_error, "undefined: log10").key);
}

TEST(Cause, WrongValuesAndSignalsGroupOnlyWithinACase) {
  EXPECT_EQ(cause("a", Kind::mismatch, "1 differs").key, cause("a", Kind::mismatch, "all differ").key);
  EXPECT_NE(cause("a", Kind::mismatch, "1 differs").key, cause("b", Kind::mismatch, "1 differs").key);
  Result killed{.case_name = "a",
                .failures = {Kind::crash},
                .findings = {{.kind = Kind::crash, .message = "it died", .signal = "SIGSEGV"}}};
  const std::string first = cause_of(killed).value_or(Cause()).key;
  killed.case_name = "b";
  EXPECT_NE(first, cause_of(killed).value_or(Cause()).key);
}

TEST(Cause, TheSetUpIsBlamedForBrokenCasesAndMachines) {
  EXPECT_EQ(cause("a", Kind::case_error, "NameError").origin, Origin::setup);
  EXPECT_EQ(cause("a", Kind::compile_error, "'omp.h' file not found").origin, Origin::setup);
  EXPECT_EQ(cause("a", Kind::link_error, "cannot find -lsleef").origin, Origin::setup);
  EXPECT_EQ(cause("a", Kind::link_error, "undefined reference to aoti_torch_check").origin, Origin::pytorch);
}

TEST(Cause, TheGravestFailureThatTheEntryDidNotForeseeNamesIt) {
  Result result = failing_with("a", {{Kind::static_loop, "static"}, {Kind::mismatch, "wrong"}});
  EXPECT_EQ(cause_of(result)->label, "mismatch");
  result.entry = EntryCitation{.text = "a cpu xfail mismatch  # not a static-loop"};
  EXPECT_EQ(cause_of(result)->label, "static-loop");
}

TEST(Cause, OnlyAnUnexpectedPassHasOne) {
  EXPECT_FALSE(cause_of(Result{}));
  EXPECT_EQ(cause_of(Result{.verdict = Verdict::xpass, .expected = false})->origin, Origin::table);
}

}  // namespace
}  // namespace assay
