#include <gmock/gmock.h>

#include "harness/fuzz/novelty.hpp"
#include "harness/reduce/failure_signature.hpp"

namespace assay {
namespace {

FailureSignature signature(Kind kind, const std::string& message) {
  return FailureSignature::of({.kind = kind, .message = message});
}

TEST(FailureSignature, StaysAsAProgramShrinks) {
  EXPECT_EQ(
      signature(Kind::mismatch, "output 2 differs in 9 of 37 elements; at [0] eager gives 1 and compiled 2"),
      signature(Kind::mismatch, "input 0 after the call differs in 1 of 1 elements"));
  EXPECT_EQ(signature(Kind::compile_error, "graph0.py:31:9: error: 'tmp12' was not declared in this scope"),
            signature(Kind::compile_error, "graph1.py:7:2: error: 'tmp3' was not declared in this scope"));
  EXPECT_EQ(signature(Kind::codegen_error, "InductorError: AssertionError: [s31, 4*s7]"),
            signature(Kind::codegen_error, "InductorError: AssertionError: [2]"));
}

TEST(FailureSignature, TellsOtherFailuresApart) {
  const Result wrong_dtype{.findings = {{.kind = Kind::mismatch, .aspect = Aspect::dtype}}};
  EXPECT_EQ(FailureSignature::of({.kind = Kind::mismatch, .aspect = Aspect::values}).in(wrong_dtype),
            nullptr);
  EXPECT_NE(FailureSignature::of({.kind = Kind::mismatch, .aspect = Aspect::dtype}).in(wrong_dtype), nullptr);
  EXPECT_NE(FailureSignature::of({.kind = Kind::mismatch}).in(wrong_dtype), nullptr);
  EXPECT_NE(signature(Kind::codegen_error, "InductorError: KeyError: buf1"),
            signature(Kind::codegen_error, "InductorError: TypeError: Cannot convert symbols to int"));
  EXPECT_NE(signature(Kind::compile_error, "no matching function for call to 'maximum(VecMask<float, 2>&)'"),
            signature(Kind::compile_error, "no matching function for call to 'convert<uint8_t, 1>(int&)'"));
  EXPECT_NE(signature(Kind::crash, ""), signature(Kind::timeout, ""));
}

TEST(FailureSignature, StaticCodeAndGraphBreaksAreNoFault) {
  Result result{.findings = {{.kind = Kind::static_loop}}};
  EXPECT_EQ(gravest_finding(result), nullptr);
  result.findings.push_back({.kind = Kind::recompiles});
  EXPECT_FALSE(is_fault(*gravest_finding(result)));
  result.findings.push_back({.kind = Kind::mismatch});
  EXPECT_TRUE(is_fault(*gravest_finding(result)));
  EXPECT_FALSE(is_fault({.kind = Kind::codegen_error, .error = "Unsupported"}));
  EXPECT_TRUE(is_fault({.kind = Kind::codegen_error, .error = "InductorError"}));
}

TEST(Novelty, PatternsKeepTypesAndDropNamesAndNumbers) {
  const auto load =
      patterns_in("{\n  auto tmp0 = Vectorized<float>::loadu(in_ptr0 + static_cast<int64_t>(x0));\n}");
  EXPECT_EQ(load.size(), 1);
  EXPECT_EQ(load, patterns_in(
                      "auto tmp7 = Vectorized<float>::loadu(in_ptr2 + static_cast<int64_t>(x1 + 8L*ks0));"));
  EXPECT_NE(load, patterns_in("auto tmp0 = Vectorized<int8_t>::loadu(in_ptr0 + static_cast<int64_t>(x0));"));
  EXPECT_EQ(patterns_in("auto tmp1 = static_cast<float>(0.5);"),
            patterns_in("auto tmp1 = static_cast<float>(-2.0);"));
}

TEST(Novelty, AFeatureThatLeadsToNothingNewLosesMeritButNeverAll) {
  Novelty novelty;
  const std::vector<std::string> dull{"add(float)"};
  const std::vector<std::string> lively{"amin(bool)"};
  for (int use = 0; use < 200; ++use) {
    EXPECT_EQ(novelty.record(dull, {"the same"}), use == 0);
    EXPECT_TRUE(novelty.record(lively, {std::to_string(use)}));
  }
  const auto merits = novelty.merits();
  EXPECT_GT(merits.at(lively[0]), 3 * merits.at(dull[0]));
  EXPECT_GT(merits.at(dull[0]), 0);
}

}  // namespace
}  // namespace assay
