#include "harness/protocol/requests.hpp"
#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_hunting_commands(CommandLine& line) {
  CLI::App* fuzz = line.add("fuzz", fuzz_command, "Search for new faults with random programs");
  line.add_seed(fuzz, "Decides the programs (default: 0)");
  fuzz->add_option("--time", line.options().fuzz_time, "Draw no more programs after this long (default: 60)")
      ->check(CLI::Range(0.01, 1e7).description(""))
      ->type_name("SECONDS");
  fuzz->add_option("--programs", line.options().fuzz_programs,
                   "Stop after this many, if there is time for them")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->type_name("N");
  fuzz->add_option("--family", line.options().fuzz_families,
                   "Draw only these kinds of program (default: all)")
      ->delimiter(',')
      ->check(CLI::IsMember(spellings(Family())))
      ->type_name("LIST");
  fuzz->add_option("--corpus", line.options().corpus, "Go on from that run of fuzz, whose causes are no news")
      ->type_name("RESULTS");
  fuzz->add_flag("--no-prove", line.options().no_prove, "Leave out the proofs, and so find no unsafe kernel");

  CLI::App* reduce = line.add("reduce", reduce_command, "Shrink a failing test of the last run to a script");
  line.add_arguments(reduce, "NAME", "A case, or test_CASE_dynamic_shapes_DEVICE")->required()->expected(1);

  CLI::App* explain =
      line.add("explain", explain_command, "Find the stage, kernel and line behind a failing test");
  line.add_arguments(explain, "NAME", "A test of the last run")->required()->expected(1);
  explain->add_flag("--json", line.options().json, "Print one JSON object");
  explain->add_flag("--quick", line.options().quick, "Look for no workaround, and write no script");

  for (CLI::App* command : {fuzz, reduce, explain}) {
    line.add_configuration(command);
    line.add_out(command);
    line.add_cache(command);
    command->add_flag("--no-cache", line.options().no_cache, "Reuse no compiled kernel of an earlier run");
    command->add_flag("--no-batch", line.options().no_batch, "Give each kernel a file of its own");
    line.add_resources(command);
  }
}

}  // namespace assay
