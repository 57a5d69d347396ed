#include <gmock/gmock.h>

#include "harness/fuzz/causes.hpp"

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
  EXPECT_EQ(signature(Kind::crash, "AttributeError: 'program_3.Point' object has no attribute 'x'"),
            signature(Kind::crash, "AttributeError: 'found.Point' object has no attribute 'x'"));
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

TEST(Causes, PatternsKeepTypesAndDropNamesAndNumbers) {
  const auto load =
      patterns_in("{\n  auto tmp0 = Vectorized<float>::loadu(in_ptr0 + static_cast<int64_t>(x0));\n}");
  EXPECT_EQ(load.size(), 1);
  EXPECT_EQ(load, patterns_in(
                      "auto tmp7 = Vectorized<float>::loadu(in_ptr2 + static_cast<int64_t>(x1 + 8L*ks0));"));
  EXPECT_NE(load, patterns_in("auto tmp0 = Vectorized<int8_t>::loadu(in_ptr0 + static_cast<int64_t>(x0));"));
  EXPECT_EQ(patterns_in("auto tmp1 = static_cast<float>(0.5);"),
            patterns_in("auto tmp1 = static_cast<float>(-2.0);"));
}

TEST(Causes, AMaskedLoadIsOneKindOfAccessWhateverItsTypes) {
  const std::string masked = access_in(
      "auto tmp6 = tmp2.template cast<float,1>().template loadu<int64_t,2>(in_ptr0 + "
      "static_cast<int64_t>(x0));");
  EXPECT_EQ(masked, access_in("auto tmp1 = VecMask<float,2>::from(tmp0).template loadu<at::Half,1>(in_ptr1 + "
                              "static_cast<int64_t>(x1));"));
  EXPECT_NE(masked, access_in("auto tmp0 = Vectorized<float>::loadu(in_ptr0 + static_cast<int64_t>(x0));"));
}

Trait wrong_values(Words operators) {
  return {{.kind = Kind::mismatch, .aspect = Aspect::values}, std::move(operators)};
}

TEST(Causes, OnlyOperatorsThatOftenFailClaimALargerProgram) {
  std::list<FoundCause> causes{{.name = "rare", .traits = {wrong_values({"amin(int8)"})}},
                               {.name = "common", .traits = {wrong_values({"add(float)"})}}};
  CauseIndex index(causes);
  for (int count = 0; count < 20; ++count) index.note({"add(float)", "sin(float)"}, count == 0);
  for (int count = 0; count < 4; ++count) index.note({"neg(int8)", "amin(int8)"}, count < 2);
  EXPECT_EQ(index.presumed_for(wrong_values({"amin(int8)", "neg(int8)"})), &causes.front());
  EXPECT_EQ(index.presumed_for(wrong_values({"add(float)", "sin(float)"})), nullptr);
  EXPECT_EQ(index.presumed_for(wrong_values({"add(float)"})), &causes.back());
  EXPECT_EQ(index.presumed_for({{.kind = Kind::mismatch, .aspect = Aspect::dtype}, {"amin(int8)"}}), nullptr);
}

TEST(Causes, WhatExplainBlamesOnOneCulpritAndOperatorIsOneCause) {
  const auto explained = [](const char* operation, const char* culprit) {
    return FoundCause{.name = operation,
                      .traits = {wrong_values({operation})},
                      .stage = "decomposition",
                      .culprit = culprit,
                      .operator_name = "aten.threshold",
                      .programs = {1}};
  };
  std::list<FoundCause> causes{explained("threshold(int)", "the decomposition of aten.threshold")};
  CauseIndex index(causes);
  EXPECT_FALSE(index.merge(explained("relu(int)", "the pass remove_noop_ops")));
  EXPECT_FALSE(index.merge(explained("relu(int)", "")));
  EXPECT_TRUE(index.merge(explained("threshold_(int)", "the decomposition of aten.threshold")));
  EXPECT_EQ(index.with(wrong_values({"threshold_(int)"})), &causes.front());
  EXPECT_EQ(causes.front().programs.size(), 2);
}

TEST(Causes, OnePassIsOneCauseWhateverTheOperatorAndTheAspect) {
  const auto blamed = [](const char* operation, Aspect aspect, const char* culprit) {
    return FoundCause{.name = operation,
                      .traits = {{{.kind = Kind::mismatch, .aspect = aspect}, {operation}}},
                      .stage = "pass",
                      .culprit = culprit};
  };
  std::list<FoundCause> causes{blamed("mul(int)", Aspect::aliasing, "the pass remove_noop_ops")};
  CauseIndex index(causes);
  EXPECT_TRUE(index.merge(blamed("sub(int)", Aspect::values, "the pass remove_noop_ops")));
  EXPECT_FALSE(index.merge(blamed("sub(int)", Aspect::values, "the pass reinplace")));
}

TEST(Causes, AllWrongAliasingThatIsNotExplainedIsOneCause) {
  const auto unexplained = [](const char* operation, Aspect aspect) {
    return FoundCause{.name = operation,
                      .traits = {{{.kind = Kind::mismatch, .aspect = aspect}, {operation}}},
                      .operator_name = operation};
  };
  std::list<FoundCause> causes{unexplained("sum", Aspect::aliasing), unexplained("sin", Aspect::values)};
  CauseIndex index(causes);
  EXPECT_TRUE(index.merge(unexplained("pad", Aspect::aliasing)));
  EXPECT_FALSE(index.merge(unexplained("cos", Aspect::values)));
}

TEST(Causes, AClueCountsOnlyForWhatRanWrongWithoutKernels) {
  const auto clue = [](Kind kind, Aspect aspect, Depth depth) {
    return Trait::clue_of({.program = {.clue = "the model of deque"},
                           .signature = {.kind = kind, .aspect = aspect},
                           .depth = depth});
  };
  ASSERT_TRUE(clue(Kind::mismatch, Aspect::values, Depth::dynamo));
  EXPECT_EQ(clue(Kind::mismatch, Aspect::values, Depth::dynamo),
            clue(Kind::mismatch, Aspect::state, Depth::dynamo));
  EXPECT_FALSE(clue(Kind::mismatch, Aspect::values, Depth::kernels));
  EXPECT_FALSE(clue(Kind::codegen_error, Aspect::values, Depth::dynamo));
}

TEST(Corpus, ItsCausesComeBackAsKnownAndAnyOtherFileIsRefused) {
  const TemporaryFolder folder(fs::temp_directory_path());
  EXPECT_THROW(Corpus::load(folder.path()), Error);
  Corpus corpus{3, 40, {"operators add(float)"}, {{.name = "a", .traits = {wrong_values({"add(float)"})}}}};
  write_file(folder.path() / "fuzz.json", to_text({{"corpus", corpus}}));
  const Corpus loaded = Corpus::load(folder.path());
  EXPECT_EQ(Json(loaded), Json(corpus));
  EXPECT_TRUE(loaded.causes.front().is_known);

  corpus.causes.front().traits.clear();
  for (const std::string& text :
       {to_text({{"corpus", corpus}}), std::string(R"({"programs": 3})"), std::string("{")}) {
    write_file(folder.path() / "fuzz.json", text);
    EXPECT_THROW(Corpus::load(folder.path()), Error) << text;
  }
}

}  // namespace
}  // namespace assay
