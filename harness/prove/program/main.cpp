// assay-prove: reads {"code": GRAPH, "facts": FACTS} on its input, and prints a line of JSON for each proof:
// {"proof": ..., "experiment": ...}. A later line about the same kernel and property replaces an earlier one.
// The command does not link Z3, and leaves it to this program.

#include <sys/resource.h>

#include <iostream>
#include <sstream>

#include "harness/prove/prove.hpp"

namespace {

/// No real graph comes near these. They only end a solver that has run away, and all that is left is unknown.
void limit_resources() {
  constexpr rlimit seconds{30, 30};
  constexpr rlimit none{0, 0};
  setrlimit(RLIMIT_CPU, &seconds);
  setrlimit(RLIMIT_CORE, &none);
#ifndef ASSAY_SANITIZED  // ASan reserves terabytes.
  constexpr rlimit bytes{rlim_t{4} << 30, rlim_t{4} << 30};
  setrlimit(RLIMIT_DATA, &bytes);
#endif
}

void print(const assay::ProofReport& report) {
  std::cout << assay::to_text({{"proof", report.proof}, {"experiment", report.experiment}}) << '\n'
            << std::flush;
}

}  // namespace

int main() try {
  limit_resources();
  std::ios::sync_with_stdio(false);
  std::ostringstream input;
  input << std::cin.rdbuf();
  const assay::Json request = assay::parse_json(input.view());
  assay::prove_graph(request.at("code").get<std::string>(), request.at("facts").get<std::string>(), print);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "assay-prove: " << error.what() << '\n';
  return 2;
}
