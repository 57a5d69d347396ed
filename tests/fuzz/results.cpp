#include "harness/base/error.hpp"
#include "harness/model/result_json.hpp"
#include "harness/model/stored_run.hpp"
#include "tests/fuzz/require.hpp"

using namespace assay;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  StoredRun run;
  try {
    parse_results({data, size}, "results.jsonl", run);
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("results.jsonl:"), "an error names its place");
  }
  for (const Result& result : run.results) {
    StoredRun again;
    parse_results(to_text(result), "results.jsonl", again);
    require(again.results.size() == 1 && to_text(again.results[0]) == to_text(result),
            "a result that is written and read again is the same");
  }
  return 0;
}
