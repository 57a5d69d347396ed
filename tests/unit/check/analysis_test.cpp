#include "harness/check/analysis.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/check/source.hpp"

namespace assay {
namespace {

using testing::ElementsAre;

/// A letter a loop: S for symbolic, D for data-dependent and - for static.
std::string classes(std::string_view code) {
  std::string letters;
  for (const Loop& loop : analyse(code, "code").loops) {
    letters += loop.bound == Bound::fixed ? '-' : loop.bound == Bound::symbolic ? 'S' : 'D';
  }
  return letters;
}

std::vector<std::string> expressions(std::string_view code) {
  std::vector<std::string> found;
  for (const Loop& loop : analyse(code, "code").loops) found.push_back(loop.expression);
  return found;
}

std::string cpp(std::string_view body) {
  return fmt::format("extern \"C\" void kernel(const int64_t* in_ptr0, const int64_t ks0)\n{{\n{}\n}}\n",
                     body);
}

std::string wrapped(std::string_view calls) {
  return fmt::format("k = async_compile.cpp_pybinding([], r'''\n{}''')\ndef call(args):\n{}\n",
                     cpp("for (int i = 0; i < ks0; i++) {}"), calls);
}

std::string triton(std::string_view parameters, std::string_view body, std::string_view calls = "") {
  return fmt::format(
      "k = async_compile.triton('k', '''\nimport triton\n@triton_heuristics.reduction(\n    "
      "filename=__file__,\n)\n"
      "@triton.jit\ndef triton_(in_ptr0, {}, XBLOCK : tl.constexpr):\n{}\n''', device_str='cuda')\n{}\n",
      parameters, body, calls);
}

std::string recorded(const std::string& name) {
  return read_file(project_folder() / "tests/data/check" / name);
}

std::string outcome(std::string_view code) {
  const auto finding = check_dynamic(analyse_graphs(code, "code"));
  return finding ? name_of(finding->kind) : "dynamic";
}

TEST(Check, ReadsWhatInductorEmits) {
  const struct {
    std::string file, classes, outcome;
    bool upstream;
  } samples[] = {
      {"2.14.1/softmax_static.py", "----", "static-loop", false},
      {"2.14.1/tile.py", "SS--SS", "dynamic", true},
      {"2.14.1/nonzero.py", "D-", "dynamic", true},
      {"2.14.1/nonzero_cpp_wrapper.py", "D-", "dynamic", true},
      {"2.14.1/threads_static.py", "-----------", "static-loop", false},
      {"2.14.1/gemm.py", "SS--SSSSSS-SSSSSSS", "dynamic", false},
      {"2.14.1/gemm_static.py", "----------", "static-loop", false},
      {"2.14.1/scalar.py", "", "no-loop", false},
      {"2.14.1/fallback.py", "", "no-kernel", false},
      {"2.14.1/cached.main.cpp", "S", "dynamic", true},
      {"2.14.1/windows.py", "SS", "dynamic", true},
      {"2.14.1/aoti.cpp", "S", "dynamic", true},
      {"2.6.0/softmax.py", "SSSS", "dynamic", true},
      {"2.6.0/item.py", "D", "dynamic", true},
      {"2.6.0/cpp_wrapper.py", "SSSSS", "dynamic", true},
      {"2.6.0/two_graphs.log", "-S", "dynamic", true},
      {"triton/reduction.py", "SSS", "dynamic", true},
      {"triton/reduction_static.py", "---", "static-loop", true},
      {"triton/persistent.py", "S-", "dynamic", true},
      {"triton/cooperative.py", "S-S", "dynamic", true},
      {"triton/foreach.py", "SS--", "dynamic", true},
      {"triton/foreach_static.py", "------", "static-loop", true},
      {"triton/mm.py", "SSSSS", "dynamic", true},
      {"triton/mm_static.py", "-----", "static-loop", true},
      {"triton/bmm.py", "S----", "dynamic", true},
      {"triton/nonzero.py", "D", "dynamic", true},
      {"cuda/layer_norm.py", "SSSS", "dynamic", true},
      {"cuda/flat_argmax.py", "S-S", "dynamic", true},
      {"cuda/nonzero_positions.py", "SD", "dynamic", true},
      {"cuda/to_device.py", "SSS", "dynamic", true},
      {"cuda/optimiser_step.py", "SS--", "dynamic", true},
      {"cuda/glu.py", "--", "static-loop", true},
      {"cuda/single_elem.py", "-", "static-loop", true},
  };
  for (const auto& sample : samples) {
    SCOPED_TRACE(sample.file);
    const std::string code = recorded(sample.file);
    EXPECT_EQ(classes(code), sample.classes);
    EXPECT_EQ(outcome(code), sample.outcome);
    const Analysis analysis = analyse(code, sample.file);
    EXPECT_EQ(analysis.upstream_check, sample.upstream);
    const auto lines = split_lines(code);
    for (const Loop& loop : analysis.loops) {
      EXPECT_THAT(std::string(lines.at(loop.line - 1)),
                  testing::ContainsRegex("for ?\\(|for .* in |def |numel = |[MNK] = "));
      EXPECT_THAT(analysis.kernels, testing::Contains(loop.kernel));
      EXPECT_EQ(loop.file, sample.file);
    }
  }
}

TEST(Check, SeesAConstantPlantedInRealCode) {
  const std::string code = recorded("2.14.1/windows.py");
  EXPECT_EQ(classes(replace_all(code, "x0<static_cast<int64_t>(ks0)", "x0<static_cast<int64_t>(37LL)")),
            "-S");
  const std::string pinned = replace_all(recorded("2.14.1/nonzero.py"), "buf3, u0)", "buf3, 7)");
  EXPECT_EQ(outcome(pinned), "static-loop");
  EXPECT_TRUE(analyse(pinned, "code").upstream_check);
}

TEST(Check, FollowsLocalVariables) {
  EXPECT_EQ(classes(cpp(
                "auto a = ks0 / 8; const int64_t b = std::min<int64_t>(a, 4); for (int i = 0; i < b; i++);")),
            "S");
  EXPECT_EQ(classes(cpp("int a = 1, b = ks0; for (int i = 0; i < a; i++); for (int i = 0; i < b; i++);")),
            "-S");
  EXPECT_EQ(classes(cpp("int a{ks0}; int b(ks0); for (; i < a;); for (; i < b;);")), "SS");
  EXPECT_EQ(classes(cpp("int a, b; blocking(ks0, a); for (; i < a;); for (; i < b;);")), "S-");
  EXPECT_EQ(classes(cpp("auto a = [&] { if (c) { return ks0; } return 1; }(); for (; i < a;);")), "S");
}

TEST(Check, FollowsScopesAndReassignment) {
  EXPECT_EQ(classes(cpp("int n = ks0; { int n = 4; for (; i < n;); } for (; i < n;);")), "-S");
  EXPECT_EQ(classes(cpp("int n = ks0; { n = 4; } for (; i < n;); n += ks0; for (; i < n;);")), "-S");
  EXPECT_EQ(classes(cpp("int n = ks0; if (c) { n = 4; for (; i < n;); } for (; i < n;);")), "-S");
  EXPECT_EQ(classes(cpp("int n = 4; if (ks0 > 8) f(); else n = 8; for (; i < n;);")), "S");
  EXPECT_EQ(classes(cpp("int n = 0; for (int i = 0; i < ks0; i++) n++; for (int i = 0; i < n; i++);")), "SS");
  EXPECT_EQ(classes(cpp("int i = 2; for (int i = 0; i < ks0; i++) { f(); } for (int j = 0; j < i; j++);")),
            "S-");
  EXPECT_EQ(classes(cpp("int n = 4; switch (c) { case 1: n = ks0; break; } for (; i < n;);")), "S");
}

TEST(Check, FollowsOuterLoopsAndStarts) {
  EXPECT_EQ(
      classes(cpp(
          "for (int i = 0; i < ks0; i += 8) for (int j = i; j < i + 8; j++) for (int k = 0; k < 8; k++);")),
      "SS-");
  const std::string backwards = cpp("for (int i = ks0 - 1; i >= 0; --i) {}");
  EXPECT_EQ(classes(backwards), "S");
  EXPECT_THAT(expressions(backwards), ElementsAre("ks0 - 1 .. 0"));
  EXPECT_EQ(classes(cpp("for (auto i : c10::irange(ks0)) for (int j = 0; j < i; j++);")), "SS");
}

TEST(Check, ClassesLoadsAsDataDependent) {
  EXPECT_EQ(classes(cpp("auto n = in_ptr0[0]; for (int i = 0; i < n + ks0; i++);")), "D");
  EXPECT_EQ(classes(cpp("std::array<int64_t, 8> lanes; auto v = loadu(in_ptr0); v.store(lanes.data());"
                        "for (int i = 0; i < lanes[0]; i++);")),
            "D");
}

TEST(Check, ReadsWhileLoops) {
  EXPECT_EQ(classes(cpp("int n = 8; while (n > 0) n--;")), "-");
  EXPECT_EQ(classes(cpp("int n = ks0; do { n /= 2; } while (n > 0);")), "S");
  EXPECT_EQ(classes(cpp("int low = 0; while (low < 8) { if (in_ptr0[low] > 0) low += 2; else low++; }")),
            "D");
  EXPECT_EQ(classes(cpp("int i = 0; while (true) { if (++i > ks0) { break; } }")), "S");
  EXPECT_EQ(classes(cpp("for (;;) { switch (ks0) { default: break; } break; }")), "-");
}

TEST(Check, IgnoresCommentsStringsAndLookalikes) {
  const std::string code = cpp(R"code(
    // for (int i = 0; i < ks0; i++)
    /* for (int i = 0;
            i < ks0; i++) */
    #pragma omp for
    check("for (int i = 0; i < ks0; i++) \" {", '"', R"(for (;;) ")");
    int64_t blocks = 4;
    for(int i = 0; i < blocks; i++) out[ks0] = 1;)code");
  EXPECT_EQ(classes(code), "-");
  EXPECT_TRUE(analyse(code, "code").upstream_check);
}

TEST(Check, SpellsABoundWithoutCasts) {
  const std::string code =
      cpp("for(int64_t x0=0LL;\n x0<static_cast<int64_t>(2LL*static_cast<long>(ks0 +\n 1L));\n x0++) {}");
  EXPECT_THAT(analyse(code, "a.cpp").loops,
              ElementsAre(Loop{"a.cpp", 3, "kernel", "2*(ks0 + 1)", Bound::symbolic}));
}

TEST(Check, CountsOnlyKernelsAndWhatTheyCall) {
  const std::string helpers =
      "inline void used(int n) { for (int i = 0; i < n; i++); }\n"
      "inline void unused(int n) { for (int i = 0; i < n; i++); }\n"
      "extern \"C\" PyObject* PyInit_kernel(int n) { for (int i = 0; i < n; i++); }\n";
  EXPECT_EQ(classes(helpers + cpp("used(4);")), "-");
  EXPECT_EQ(classes(helpers + cpp("used(4); used(ks0);")), "S");
  EXPECT_EQ(outcome(helpers), "no-kernel");
  EXPECT_EQ(classes("extern \"C\" __declspec(dllexport) void f(int64_t ks0) { for (; i < ks0;"
                    " i++) { // cut short"),
            "S");
}

TEST(Check, FollowsASizeToItsCalls) {
  EXPECT_EQ(classes(wrapped("    pass")), "S");
  EXPECT_EQ(classes(wrapped("    k(buf0, 19)")), "-");
  EXPECT_EQ(classes(wrapped("    k(reinterpret_tensor(buf0, (s0, u0), (1, 2), 0), c_long(19))")), "-");
  EXPECT_EQ(classes(wrapped("    k(buf0, 19)\n    k(buf0,\n      s0 // 2)")), "S");
  EXPECT_EQ(classes(wrapped("    ps0 = s0*u1\n    k(buf0, ps0)")), "D");
  EXPECT_EQ(classes(wrapped("    n = arg0_1.item()\n    k(buf0, n)")), "D");
  EXPECT_EQ(classes(wrapped("    k(buf0, 19)  # k(buf0, s0)\n    print('k(buf0, s0)')")), "-");
}

TEST(Check, ClassesTritonExtents) {
  EXPECT_EQ(classes(triton("xnumel", "    pass", "k.run(buf0, 1961, stream=stream0)")), "-");
  EXPECT_EQ(classes(triton("xnumel", "    pass", "k_xnumel = s0*s1\nk.run(buf0, k_xnumel, stream=stream0)")),
            "S");
  const std::string old_style =
      triton("xnumel, rnumel", "    xnumel = 4\n    for roffset in range(0, rnumel, RBLOCK):\n        pass",
             "k.run(buf0, 4, u0, grid=grid(4), stream=stream0)");
  EXPECT_EQ(classes(old_style), "D-D");
  EXPECT_THAT(expressions(old_style), ElementsAre("rnumel", "xnumel = 4", "rnumel"));
  EXPECT_THAT(analyse(old_style, "code").kernels, ElementsAre("k"));
  EXPECT_EQ(classes(triton("out_ptr0", "    pass",
                           "meta0 = {'EVEN_K': True}\nk.run(a, b, grid=mm_grid(8, 8, meta0))")),
            "-");
}

TEST(Check, ReadsTritonBodies) {
  EXPECT_EQ(classes(triton("ks0", R"(    """
    for i in range(ks0):
    """
    n = tl.load(in_ptr0)  # for i in range(ks0):
    for i in tl.static_range(4): pass
    for i in tl.range(0, n, num_stages=2):
        n = 1
    while ks0 > 0:
        ks0 -= 1)")),
            "-DS");
}

TEST(Check, TakesNoSizeFromTheTuningScript) {
  const std::string kernel = triton("xnumel", "    pass", "k.run(buf0, 1961, stream=stream0)");
  const std::string script = "\"\"\"\nCompile-time auto-tuning block: \n" + kernel + "\"\"\"\n";
  EXPECT_EQ(classes(script), "S");
  EXPECT_EQ(
      classes(script + "src = (\nr'''\n#include <a.h>\nvoid run() { call_k(buf0, u0, stream); }\n'''\n)"),
      "D");
  EXPECT_EQ(classes(script + kernel), "-");
}

TEST(Check, KeepsTheRanksOfALogApart) {
  const std::string first = wrapped("    k(buf0, 19)");
  const std::string second = wrapped("    k(buf0, s0)");
  std::string log;
  for (size_t i = 0; i < split_lines(first).size(); ++i) {
    for (const int rank : {0, 1}) {
      log += fmt::format("[rank{}]:V0102 03:04:05.678000 9{} graph.py:7] [0/0] [__output_code] {}\n", rank,
                         rank, split_lines(rank == 0 ? first : second)[i]);
    }
    log += "it's /* another line: for (;;) {\n";
  }
  const std::vector<Analysis> graphs = analyse_graphs(log, "log");
  ASSERT_EQ(graphs.size(), 2);
  EXPECT_THAT(graphs[0].loops, ElementsAre(Loop{"log", 10, "k", "ks0", Bound::fixed}));
  EXPECT_THAT(graphs[1].loops, ElementsAre(Loop{"log", 11, "k", "ks0", Bound::symbolic}));
}

TEST(Check, JudgesATestByAllItsGraphs) {
  const Analysis none = analyse("", "0.py");
  const Analysis loopless = analyse(cpp(""), "1.py");
  const Analysis fixed = analyse(cpp("for (int i = 0; i < 4; i++);"), "2.py");
  const Analysis dynamic = analyse(cpp("for (int i = 0; i < ks0; i++);"), "3.py");
  EXPECT_EQ(check_dynamic({}).value().kind, Kind::no_kernel);
  EXPECT_EQ(check_dynamic(std::vector{none, loopless}).value().kind, Kind::no_loop);
  const Finding finding = check_dynamic(std::vector{none, loopless, fixed}).value();
  EXPECT_EQ(finding.kind, Kind::static_loop);
  EXPECT_EQ(finding.file, "2.py");
  EXPECT_EQ(finding.line, 3);
  EXPECT_FALSE(check_dynamic(std::vector{none, fixed, dynamic}));
}

TEST(Check, SurvivesDeepNesting) {
  const std::string body = std::string(50'000, '{') + "for (int i = 0; i < " + std::string(50'000, '(') +
                           "ks0" + std::string(50'000, ')') + "; i++);" + std::string(50'000, '}');
  EXPECT_EQ(classes(cpp(body)), "S");
}

TEST(Check, RefusesAGraphPastTheLimit) {
  EXPECT_THROW(analyse(std::string(graph_limit + 1, 'x'), "big"), Error);
}

}  // namespace
}  // namespace assay
