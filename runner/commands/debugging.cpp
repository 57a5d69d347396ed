#include "runner/commands/debugging.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace assay {
namespace {

// A worker's channel is descriptor 3.
constexpr int first_free_descriptor = 10;

bool is_expected_to_fail(const Expectations& expectations, const Versions& versions, const Plan& plan,
                         const Test& test) {
  return std::ranges::all_of(plan.toolchains, [&](const Toolchain& toolchain) {
    Result passing = blank_result(plan, {.torch = versions.torch}, test, toolchain);
    expectations.judge(passing);
    return !passing.expected;
  });
}

}  // namespace

Debugging::Debugging(const Options& options) {
  if (!options.pdb) return;
  input_ = Descriptor(::fcntl(STDIN_FILENO, F_DUPFD, first_free_descriptor));
  output_ = Descriptor(::fcntl(STDOUT_FILENO, F_DUPFD, first_free_descriptor));
  if (!input_ || !output_)
    throw Error("--pdb needs stdin and stdout, but one of them is closed", "Run it on a terminal.");
}

void Debugging::start(const Expectations& expectations, const Versions& versions, Plan& plan,
                      ForkServer& server) const {
  if (!input_) return;
  plan.jobs = 1;
  plan.batched = false;
  plan.timeout = std::chrono::days(365);
  request::Debug& debug = plan.debug.emplace(request::Debug{input_.get(), output_.get()});
  for (const Test& test : plan.tests) {
    if (is_expected_to_fail(expectations, versions, plan, test))
      debug.expected.push_back(test.case_name + ' ' + test.dtype);
  }
  server.call(debug);
}

}  // namespace assay
