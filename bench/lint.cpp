// Times `assay lint` on tables in which every entry is stale, with as many cases as entries.

#include "harness/table/lint.hpp"

#include <fmt/format.h>

#include <ctime>

namespace assay {
namespace {

void measure_lint(int count) {
  std::string table;
  KnownCases cases;
  for (int at = 0; at < count; ++at) {
    table += fmt::format("removed_operator_{}  cpu  xfail no-kernel  # falls back\n", at);
    cases[fmt::format("present_operator_{}", at)].dtypes = {"float32"};
  }
  const std::clock_t start = std::clock();
  const Expectations expectations({Table::parse(table, "table.txt")});
  const std::vector<Complaint> complaints = lint_tables(expectations, cases);
  fix_tables(expectations, complaints);
  fmt::print("{} stale entries: {:.2f} CPU-s\n", complaints.size(),
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace assay

int main() try {
  for (const int count : {4'000, 8'000, 16'000}) assay::measure_lint(count);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
