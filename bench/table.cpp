// Times judging and updating, from text to text, at three sizes. One case in ten has changed.

#include <fmt/format.h>

#include <chrono>

#include "harness/base/line_diff.hpp"
#include "harness/table/update.hpp"

namespace assay {
namespace {

std::string made_up_results(int cases) {
  std::string text;
  for (int at = 0; at < cases; ++at) {
    for (const char* dtype : {"float32", "float64", "bfloat16", "int64", "uint8"}) {
      for (const std::string_view toolchain : {"gcc-12.2", "clang-19.1"}) {
        const bool fixed = at % 20 == 0 && toolchain == "gcc-12.2";
        text +=
            fmt::format(
                R"({{"case":"op_{}","dtype":"{}","device":"cpu","toolchain":"{}","failures":[{}],"verdict":"fail"}})",
                at, dtype, toolchain,
                fixed           ? ""
                : at % 20 == 10 ? R"("mismatch")"
                                : R"("no-kernel")") +
            "\n";
      }
    }
  }
  return text;
}

void measure(int cases) {
  std::string table;
  for (int at = 0; at < cases; ++at) table += fmt::format("op_{}  cpu  xfail no-kernel  # falls back\n", at);
  const std::string results = made_up_results(cases);

  auto last = std::chrono::steady_clock::now();
  const auto lap = [&] {
    const auto start = std::exchange(last, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last - start).count();
  };
  const Expectations expectations({Table::parse(table, "table.txt")});
  std::vector<StoredRun> runs(1);
  parse_results(results, "results.jsonl", runs[0]);
  const double read = lap();
  for (Result& result : runs[0].results) expectations.judge(result);
  const double judge = lap();
  const Update update = update_tables(expectations, runs);
  const size_t hunks = diff_lines(table, update.changes[0].after).size();
  const double rewrite = lap();
  fmt::print(
      "{} entries, {} results: read {:.2f} s, judge {:.2f} s, update {:.2f} s, in all {:.2f} s ({} hunks)\n",
      cases, runs[0].results.size(), read, judge, rewrite, read + judge + rewrite, hunks);
}

}  // namespace
}  // namespace assay

int main() try {
  for (const int cases : {10'000, 20'000, 40'000}) assay::measure(cases);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
