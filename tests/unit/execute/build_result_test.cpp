#include "harness/execute/build_result.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

std::string graph_looping_to(const std::string& bound) {
  return "cpp_fused_0 = async_compile.cpp_pybinding(['float*', 'const int64_t'], '''\n"
         "extern \"C\" void kernel(float* out_ptr0, const int64_t ks0)\n{\n"
         "    for(int64_t x0=0; x0<" +
         bound + "; x0+=1)\n    {\n        out_ptr0[x0] = 0;\n    }\n}\n''')\n" +
         "def call(args):\n    s0 = args[0]\n    cpp_fused_0(buf0, s0)\n";
}

Result built_from_calls(const std::vector<event::DynamicCall>& calls) {
  Result result;
  build_result({.graphs = {graph_looping_to("ks0"), graph_looping_to("7")}, .calls = calls, .dynamic = true},
               result);
  return result;
}

TEST(BuildResult, ChecksEachCallOnTheGraphsThatItRan) {
  const event::DynamicCall dynamic{"8", {graph_looping_to("ks0")}};
  EXPECT_EQ(built_from_calls({dynamic}).failures, Kinds());
  EXPECT_EQ(built_from_calls({dynamic, {.size = "9", .refused = true}}).upstream_check, true);

  const Result result = built_from_calls({dynamic, {"7", {graph_looping_to("7")}}, {"9"}});
  EXPECT_EQ(result.failures, Kinds({Kind::static_loop, Kind::no_kernel}));
  EXPECT_EQ(result.findings.at(0).size, "7");
  EXPECT_EQ(result.upstream_check, false);
}

TEST(BuildResult, BlamesNoLackOfMemoryWhileComparingOnPyTorch) {
  for (const auto& [stage, kind] : {std::pair{Stage::compare, Kind::case_error}, {Stage::run, Kind::crash}}) {
    TestRecord record{.stage = stage};
    record.record_death({.cause = "took too much", .out_of_memory = true}, Duration(1));
    EXPECT_EQ(record.findings.at(0).kind, kind);
  }
}

}  // namespace
}  // namespace assay
