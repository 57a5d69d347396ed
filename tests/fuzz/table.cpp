#include "harness/table/table.hpp"

#include "harness/table/lint.hpp"
#include "tests/fuzz/require.hpp"

using namespace assay;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view text(data, size);
  const Table table = Table::parse(text, "table.txt");
  require(table.text() == text, "a table is written back byte for byte");
  for (const Entry& entry : table.entries)
    require(entry.expectation_span.to <= table.text_of(entry).size(), "an entry lies within its line");
  for (const Complaint& complaint : lint_tables(Expectations({table}), {{"empty1", {{"float32"}}}}))
    require(describe(complaint.problem).starts_with("table.txt:"), "a problem names its place");
  return 0;
}
