// bench-report [RESULTS [FOLDER]]: times `assay report` on a made-up run of two toolchains, with a
// 6 kB graph for each test and one failure in twenty. With a FOLDER, the run and its report stay there.
#include "reports/report.hpp"

#include <fmt/format.h>

#include <chrono>

#include "harness/base/terminal.hpp"
#include "harness/model/result_json.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {
namespace {

std::string graph_of(size_t test) {
  std::string text;
  for (size_t line = 0; text.size() < 6000; ++line) {
    text +=
        fmt::format("    auto tmp{} = at::vec::Vectorized<float>::loadu(in_ptr0 + x0 * {}L);\n", line, test);
  }
  return text;
}

Result result_of(size_t at) {
  const size_t test = at / 2;
  Result result;
  result.case_name = fmt::format("operator_{}", test / 8);
  result.configuration = {.device = "cpu",
                          .dtype = dtypes.at(5 + test % 8),
                          .toolchain = at % 2 == 0 ? "gcc-12.2" : "clang-19.1"};
  result.family = fmt::format("family_{}", test / 8 % 40);
  result.rerun = fmt::format("assay run -k {} --dtype {}", result.case_name, result.configuration.dtype);
  result.reached = "ran";
  result.sizes = {"n=19", "n=37", "n=130"};
  result.loops.assign(3, {"graph0.py", 10, "cpp_fused_0", "ks0", Bound::symbolic});
  result.seconds = {0.01, 0.3, 0.2, 0.02};
  result.folder = fmt::format("tests/{}", test);
  result.code = {"graph0.py"};
  if (test % 20 == 0) {
    const Kind kind = test % 40 == 0 ? Kind::mismatch : Kind::compile_error;
    result.failures = {kind};
    result.findings = {{.kind = kind, .message = fmt::format("tmp{} is wrong", test), .detail = graph_of(0)}};
    result.verdict = Verdict::fail;
    result.expected = false;
  }
  return result;
}

void write_run(const fs::path& folder, size_t count) {
  std::string lines;
  for (size_t at = 0; at < count; ++at) {
    const Result result = result_of(at);
    lines += to_text(result) + "\n";
    if (at % 2 != 0) continue;
    write_file(folder / result.folder / "graph0.py", graph_of(at));
    write_file(folder / result.folder / "case.py",
               fmt::format("def {}(x):\n    return -x\n", result.case_name));
  }
  write_file(folder / "results.jsonl", lines);
}

void measure(const fs::path& folder, size_t count) {
  using Clock = std::chrono::steady_clock;
  write_run(folder, count);
  const auto start = Clock::now();
  const StoredRun run = load_run(folder);
  const auto loaded = Clock::now();
  write_report({&run, 1}, nullptr, folder / "report");
  const auto end = Clock::now();
  const auto seconds = [](auto span) { return std::chrono::duration<double>(span).count(); };
  print_line(fmt::format("{} results: read in {:.2f} s, reported in {:.2f} s, {:.2f} s in all", count,
                         seconds(loaded - start), seconds(end - loaded), seconds(end - start)));
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  try {
    const assay::TemporaryFolder scratch;
    assay::measure(argc > 2 ? argv[2] : scratch.path(), argc > 1 ? std::stoul(argv[1]) : 50'000);
    return 0;
  } catch (const std::exception& error) {
    assay::print_error(error.what(), "Call it as bench-report [RESULTS [FOLDER]].");
    return 2;
  }
}
