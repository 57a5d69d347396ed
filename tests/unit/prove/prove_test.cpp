#include "harness/prove/prove.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

using testing::HasSubstr;

constexpr std::string_view usual_facts = R"(symbol(s0, 2, None, 19)
symbol(s1, 2, None, 22)
buffer(arg0_1, [s0, s1], [s1, 1], 4)
buffer(arg1_1, [s0], [1], 8)
vector_bytes(32)
)";

/// A graph whose kernel has n rows of m floats `in`, n integers `at`, and a fresh `out` like `in`.
std::string graph_with(std::string_view body, std::string_view end = "return (buf0, )") {
  return fmt::format(
      R"(k = async_compile.cpp_pybinding(['const float*', 'const int64_t*', 'float*', 'long', 'long'], r'''
extern "C" void kernel(const float* in, const int64_t* at, float* out, const int64_t n, const int64_t m)
{{
{}
}}
''')
def call(args):
    arg0_1, arg1_1 = args
    buf0 = empty_strided_cpu((s0, s1), (s1, 1), torch.float32)
    k(arg0_1, arg1_1, buf0, s0, s1)
    {}
)",
      body, end);
}

/// The body runs for each i below n and j below m.
std::string in_rows(std::string_view body) {
  return fmt::format("for (int64_t i = 0; i < n; i += 1) for (int64_t j = 0; j < m; j += 1) {{ {} }}", body);
}

/// A letter for each property: + if it is proved, ? if unknown, and x if refuted.
std::string marks_of(std::string_view code, std::string_view facts = usual_facts) {
  std::string marks;
  for (const ProofReport& report : prove_graph(code, facts))
    marks += "+?x"[static_cast<size_t>(report.proof.outcome)];
  return marks;
}

std::string marks_of_body(std::string_view body, std::string_view more_facts = "") {
  return marks_of(graph_with(body), std::string(usual_facts).append(more_facts));
}

ProofReport proof_of(std::string_view body, Property property, std::string_view more_facts = "") {
  return prove_graph(graph_with(body), std::string(usual_facts).append(more_facts))
      .at(static_cast<size_t>(property));
}

std::string emitted(const std::string& name) { return read_file(project_folder() / "tests/data" / name); }

TEST(Prove, JudgesWhatInductorEmits) {
  for (const auto& [name, marks] : {std::pair{"safe_lookup", "++++"},
                                    {"safe_slice_from_five", "++++"},
                                    {"unsafe_positions_in_tens", "?x+?"},
                                    {"put_then_mirror", "++x+"}}) {
    const std::string stem = fmt::format("proofs/{}", name);
    EXPECT_EQ(marks_of(emitted(stem + ".py"), emitted(stem + ".facts")), marks) << name;
  }
}

TEST(Prove, GivesTheSmallestSizesTheBufferAndTheLine) {
  const auto [proof, experiment] =
      proof_of("\n" + in_rows("out[i * m + j] = in[i * m + j + (m > 6 ? 1 : 0)];"), Property::bounds);
  EXPECT_EQ(proof.outcome, ProofOutcome::refuted);
  EXPECT_EQ(sizes_of(proof), "s0=2, s1=7");
  EXPECT_EQ(proof.reason, "reads element 14 of in, which has 14");
  EXPECT_EQ(proof.buffer, "arg0_1");
  EXPECT_EQ(proof.line, 5);
  EXPECT_EQ(experiment.at("element"), 14);
}

TEST(Prove, HeedsTheGuards) {
  const std::string body = in_rows("out[i * m + j] = in[5];");
  EXPECT_EQ(marks_of_body(body), "x+++");
  EXPECT_EQ(marks_of_body(body, "assume(s0 * s1 > 5)"), "++++");
  // One that cannot be read might rule out any sizes.
  EXPECT_EQ(marks_of_body(body, "assume(unprintable)"), "?+++");
}

TEST(Prove, FindsAFaultThatNeedsLargeSizes) {
  const Proof proof =
      proof_of(in_rows("out[i * m + j] = in[i * m + j + n / 100000];"), Property::bounds).proof;
  ASSERT_EQ(proof.outcome, ProofOutcome::refuted);
  EXPECT_GE(proof.sizes.at("s0"), 100000);
}

TEST(Prove, KnowsTheWidthOfVectorsAndTheirMasks) {
  const auto tail = [](std::string_view load, std::string_view count) {
    return fmt::format(R"(for (int64_t x = 0; x < n * m; x += 8) {{
      if (x < 8 * (n * m / 8)) {{ auto v = Vectorized<float>::loadu(in + x); v.store(out + x); }}
      if (x >= 8 * (n * m / 8)) {{
        auto rest = n * m - 8 * (n * m / 8);
        auto mask = VecMask<int64_t, 2>(VectorizedN<int64_t, 2>::arange(0, 1) < VectorizedN<int64_t, 2>(rest));
        auto v = {};
        v.store(out + x, {});
      }} }})",
                       load, count);
  };
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>::loadu(in + x, rest)", "rest")), "++++");
  EXPECT_EQ(marks_of_body(tail("mask.template loadu<float, 1>(in + x)", "rest")), "++++");
  EXPECT_EQ(
      marks_of_body(tail("inductor_vec_mask_cast<float, 1>(mask).template loadu<float, 1>(in + x)", "rest")),
      "++++");
  EXPECT_EQ(marks_of_body(
                tail("inductor_vec_mask_cast<float, 1>(~mask).template loadu<float, 1>(in + x)", "rest"))[0],
            'x');
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>::loadu(in + x)", "rest")), "x+++");
  EXPECT_EQ(marks_of_body(tail("VecMask<float, 1>::from(true).template loadu<float, 1>(in + x)", "rest")),
            "x+++");
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>(0)", "rest + 1"))[0], 'x');
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>(0)", "rest / 2")), "+x++");
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>(0)", "rest"), "vector_bytes(64)")[0], 'x');
  EXPECT_EQ(marks_of_body(tail("Vectorized<float>(0)", "rest"), "vector_bytes(16)")[1], '?');
}

TEST(Prove, BoundsTheKernelsOwnArrays) {
  EXPECT_EQ(marks_of_body(in_rows("float tile[8]; tile[j % 8] = 1; out[i * m + j] = 0;")), "++++");
  EXPECT_EQ(marks_of_body(in_rows("float tile[8]; tile[j % 9] = 1; out[i * m + j] = 0;")), "x+++");
}

TEST(Prove, TakesAnIndexFromDataOnlyIfItIsCheckedOrTrusted) {
  const auto lookup = [](std::string_view check, std::string_view index = "row * m + j") {
    return in_rows(fmt::format("auto row = at[i]; {} out[i * m + j] = in[{}];", check, index));
  };
  EXPECT_EQ(marks_of_body(lookup("TORCH_CHECK((0 <= row) & (row < n));")), "++++");
  EXPECT_EQ(marks_of_body(lookup("TORCH_CHECK((0 <= row) & (row <= n));"), "trusts_indices()"), "x+++");
  EXPECT_EQ(marks_of_body(lookup("if (j > 0) { TORCH_CHECK((0 <= row) & (row < n)); }")), "?+++");
  // In C++, ~false and ~true are both true.
  EXPECT_NE(marks_of_body(lookup("TORCH_CHECK(((0 <= row) & (row < n)) | ~(j >= 0));"))[0], '+');
  EXPECT_EQ(marks_of_body(lookup("")), "?+++");
  const Proof trusted = proof_of(lookup(""), Property::bounds, "trusts_indices()").proof;
  EXPECT_EQ(trusted.outcome, ProofOutcome::proved);
  EXPECT_THAT(trusted.assumptions, testing::ElementsAre(HasSubstr("into in that Inductor trusts")));
  EXPECT_EQ(marks_of_body(lookup("", "row * m + j + 1"), "trusts_indices()"), "x+++");
}

TEST(Prove, AsksForCoverageOnlyOfWhatIsUsed) {
  const std::string all_but_one = "for (int64_t x = 1; x < n * m; x += 1) out[x] = 0;";
  EXPECT_EQ(marks_of(graph_with(all_but_one)), "+x++");
  EXPECT_EQ(marks_of(graph_with(all_but_one, "return ()")), "++++");
  EXPECT_EQ(marks_of(graph_with(all_but_one, "return (reinterpret_tensor(buf0, (s1, ), (1, ), s1), )")),
            "++++");
  EXPECT_EQ(marks_of(graph_with(all_but_one, "buf1 = aten.sort(buf0)")), "+x++");
  EXPECT_EQ(marks_of_body(all_but_one, "empty(buf0)"), "++++");
  EXPECT_EQ(marks_of_body(in_rows("if (in[j] > 0) out[i * m + j] = 0;")), "+?++");
  EXPECT_EQ(marks_of_body(in_rows("auto old = out[i * m + j]; out[i * m + j] = old;")), "+?++");
  EXPECT_EQ(marks_of_body(""), "+?++");
}

TEST(Prove, ForgetsWhatAReusedBufferHeld) {
  const std::string code = graph_with(
      "for (int64_t x = 0; x < n * m; x += 1) out[x] = 0;",
      "buf1 = buf0; del buf0  # reuse\n    k(arg0_1, arg1_1, buf1, s0 - 1, s1)\n    return (buf1, )");
  EXPECT_EQ(marks_of(code), "+x++");
}

TEST(Prove, FindsRaces) {
  const std::string fill = in_rows("out[i * m + j] = 0;");
  EXPECT_EQ(marks_of_body(in_rows("out[j * n + i] = 0;")), "++++");
  EXPECT_EQ(marks_of_body(fill + in_rows("out[i * m + j] = out[i * m + j] + 1;")), "++++");
  EXPECT_EQ(marks_of_body(fill + in_rows("out[i * m + j] = out[j];")), "++x+");
  EXPECT_EQ(marks_of_body(fill + in_rows("out[i] = in[j];")), "++x+");
  EXPECT_EQ(marks_of_body(fill + in_rows("out[i] = in[j];"), "view(arg0_1)"), "++?+");
  EXPECT_EQ(marks_of_body(fill + in_rows("atomic_add(&out[i], in[j]);")), "++++");
  EXPECT_THAT(
      proof_of(fill + in_rows("out[i * m + j] = out[j];"), Property::race).experiment.value("backwards", ""),
      HasSubstr("i -= 1"));
}

TEST(Prove, KnowsWhatThreadsShare) {
  const auto parallel = [](std::string_view before, std::string_view directive, std::string_view also) {
    return fmt::format(
        "{}\n#pragma omp parallel num_threads(2)\n{{ int tid = omp_get_thread_num();\n{}\n{} }}", before,
        directive, in_rows(fmt::format("out[i * m + j] = 0; {}", also)));
  };
  EXPECT_EQ(marks_of_body(parallel("float sums[2];", "#pragma omp for", "sums[tid] = 1;")), "++++");
  EXPECT_EQ(marks_of_body(parallel("float sums[2];", "#pragma omp for", "sums[0] = 1;")), "++x+");
  EXPECT_EQ(marks_of_body(parallel("float sums[1];", "#pragma omp for", "sums[tid] = 1;"))[0], 'x');
  EXPECT_EQ(marks_of_body(parallel("float sum = 0;", "#pragma omp for", "sum = sum + 1;")), "++?+");
  EXPECT_EQ(marks_of_body(parallel("", "", "")), "++x+");
}

TEST(Prove, FindsAnIndexThatOverflows) {
  const std::string narrow = in_rows("auto x = c10::convert<int32_t>(i * m + j); out[x] = 0;");
  EXPECT_EQ(marks_of_body(narrow), "+++x");
  EXPECT_EQ(marks_of_body(narrow, "assume(s0 * s1 <= 2147483648)"), "++++");
  EXPECT_NE(marks_of_body(in_rows("out[c10::convert<int8_t>(i * m + j)] = 0;"))[0], '+');
}

TEST(Prove, NamesWhatItDoesNotModel) {
  for (const auto& [body, construct] : {std::pair{"memset(out, 0, 4);", "a pointer that is given to memset"},
                                        {"while (true) {}", "`while`"},
                                        {"for (int i = 0; i < n; i++) { i = i + 1; }", "an assignment to i"},
                                        {"for (int i = 0; i < n; i++) { if (i > 3) break; }", "break"},
                                        {"for (int i = 0; i < n; i++) { out[i++] = 0; }", "an expression"},
                                        {"for (int i = n; i > 0; i--) {}", "`for`"},
                                        {"if (n > 3) return;", "an expression"},
                                        {"auto wide = (double*)out;", "an expression"},
                                        {"auto wide = reinterpret_cast<double*>(out);", "a pointer"},
                                        {"Vectorized<double>(0).store(out);", "a store of a vector"},
                                        {"auto f = [&] { out[9] = 0; }; run(f);", "a lambda"},
                                        {"#pragma omp for nowait\nfor (int i = 0; i < n; i++);", "nowait"},
                                        {"#if 0\n#endif\n", "#if"}}) {
    EXPECT_EQ(marks_of_body(body), "????") << body;
    EXPECT_THAT(proof_of(body, Property::bounds).proof.reason, HasSubstr(construct));
  }
  EXPECT_EQ(marks_of(emitted("check/2.14.1/nonzero_cpp_wrapper.py")).find_first_not_of('?'),
            std::string::npos);
  EXPECT_EQ(marks_of(graph_with(in_rows("out[i * m + j] = in[0];")), "missing('no graph')"), "????");
}

TEST(Prove, RefutesNoIndexThatTheProgramPromises) {
  const std::string body = in_rows("out[i * m + j] = in[i * m + 20];");
  EXPECT_EQ(marks_of_body(body, "trusts_indices()")[0], 'x');
  EXPECT_EQ(marks_of_body(body, "trusts_indices()\npromises_indices()")[0], '?');
  const std::string past_the_row = in_rows("out[i * m + j] = in[at[i] * m + j + 1];");
  EXPECT_EQ(marks_of_body(past_the_row, "trusts_indices()\npromises_indices()")[0], 'x');
}

TEST(Prove, KnowsAnOperatorsResultByItsSecondName) {
  const std::string code =
      replace_all(graph_with(in_rows("out[i * m + j] = in[i * m + j];")), "    k(arg0_1,",
                  "    buf1 = aten.sort(arg0_1)\n    buf2 = buf1\n    k(buf2,");
  const std::string facts(usual_facts);
  EXPECT_EQ(marks_of(code, facts)[0], '?');
  EXPECT_EQ(marks_of(code, facts + "buffer(buf2, [s0, s1], [s1, 1], 4)"), "++++");
  EXPECT_EQ(marks_of(code, facts + "buffer(buf2, [s0], [1], 4)")[0], 'x');
}

TEST(Prove, KnowsEachNameOfASixteenBitFloat) {
  const std::string facts = replace_all(std::string(usual_facts), "[s1, 1], 4", "[s1, 1], 2");
  for (const std::string type : {"half", "bfloat16", "at::Half", "at::BFloat16"}) {
    const std::string code = graph_with(in_rows("out[i * m + j] = in[i * m + j];"));
    EXPECT_EQ(marks_of(replace_all(code, "const float*", "const " + type + "*"), facts), "++++") << type;
  }
}

TEST(Prove, JudgesTritonKernels) {
  const std::string code = emitted("check/cuda/layer_norm.py");
  const std::string facts =
      "symbol(s33, 2, None, 19)\nsymbol(s50, 2, None, 22)\nblock(XBLOCK, 4096)\nblock(R0_BLOCK, 65536)\n";
  const std::string small = facts + "assume(s33 * s50 <= 2147483647)\n";
  EXPECT_EQ(marks_of(code, small), "++");
  EXPECT_EQ(marks_of(code, facts), "+x");
  EXPECT_EQ(marks_of(replace_all(code, "xindex < xnumel", "xindex <= xnumel"), small)[0], 'x');
  EXPECT_EQ(marks_of(replace_all(code, "tmp20, r0_mask & xmask", "tmp20, xmask"), small)[0], 'x');
  EXPECT_NE(marks_of(replace_all(code, "r0_offset + r0_base", "r0_offset + r0_base - 1"), small)[0], '+');
}

TEST(Prove, SurvivesHugeKernels) {
  EXPECT_EQ(marks_of_body(std::string(50'000, '{') + std::string(50'000, '}')), "????");
  EXPECT_EQ(marks_of_body("out[" + std::string(50'000, '(') + "0" + std::string(50'000, ')') + "] = 0;"),
            "????");
  std::string doubling = "auto f0 = [&] { return in[0]; };";
  for (int i = 1; i < 30; ++i)
    doubling += fmt::format("auto f{0} = [&] {{ return f{1}() + f{1}(); }};", i, i - 1);
  EXPECT_EQ(marks_of_body(doubling + "f29();"), "????");
}

}  // namespace
}  // namespace assay
