#include "harness/protocol/requests.hpp"
#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_hunting_commands(CommandLine& line) {
  CLI::App* fuzz = line.add("fuzz", fuzz_command, "Search for new bugs with random programs");
  line.add_seed(fuzz, "The seed for the random programs (default: 0)");
  fuzz->add_option("--time", line.options().fuzz_time,
                   "Stop making new programs after this long (default: 60)")
      ->check(between(0.01, 1e7, "seconds, such as 3600"))
      ->type_name("SECONDS");
  fuzz->add_option("--programs", line.options().fuzz_programs,
                   "Stop after this many programs, unless --time ends first")
      ->check(between(1, 1e9, "a number from 1 up"))
      ->type_name("N");
  add_list(fuzz, "--family", line.options().fuzz_families,
           "Make only these kinds of program: operators, aliasing, indexing, python, sequences, patterns, "
           "training, mutants (default: all)")
      ->transform(one_of(spellings(Family())));
  fuzz->add_option("--corpus", line.options().corpus,
                   "Continue from this earlier run of fuzz, and count only bugs that it lacks as new")
      ->type_name("RESULTS");
  fuzz->add_flag("--no-prove", line.options().no_prove,
                 "Skip the proofs that kernels use memory safely at all sizes");

  CLI::App* reduce =
      line.add("reduce", reduce_command, "Shrink a failure to a small script for a bug report");
  line.add_arguments(reduce, "NAME", "The name of a failing test in the last run")->required()->expected(1);

  CLI::App* explain = line.add("explain", explain_command, "Find the cause of a failure, and a workaround");
  line.add_arguments(explain, "NAME", "The name of a failing test in the last run")->required()->expected(1);
  explain->add_flag("--json", line.options().json, "Print one JSON object");
  explain->add_flag("--quick", line.options().quick,
                    "Only find the cause; skip the workaround and the script");

  for (CLI::App* command : {fuzz, reduce, explain}) {
    line.add_configuration(command);
    line.add_out(command);
    line.add_cache(command);
    command->add_flag("--no-cache", line.options().no_cache,
                      "Compile all kernels again, even if they are cached");
    command->add_flag("--no-batch", line.options().no_batch, "Compile each kernel separately");
    line.add_resources(command);
  }
  fuzz->get_option("--dtype")->description("Has no effect, since each program mixes dtypes");
  for (CLI::App* command : {reduce, explain}) {
    for (const std::string name : {"device", "dtype", "toolchain"})
      command->get_option("--" + name)->description("Of the test's results, take one with this " + name);
  }
}

}  // namespace assay
