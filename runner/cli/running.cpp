#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_running_commands(CommandLine& line) {
  CLI::App* run = line.add("run", run_command, "Run cases through Inductor, and judge them");
  line.add_selection(run);
  line.add_tables(run);
  line.add_out(run);
  line.add_wrapper(run);
  add_list(run, "--model", line.options().models, "Run these pretrained models, by hub name or folder");
  run->add_option("--samples", line.options().samples, "Of each operator in the opinfo suite (default: 2)")
      ->check(CLI::Range(1, 300).description(""))
      ->type_name("N");
  run->add_flag("--stress", line.options().stress,
                "Also run the compiled code on values and sizes at the edges");
  run->add_flag("--coverage", line.options().coverage, "Record which lowerings and overrides are exercised");
  run->add_flag("--no-cache", line.options().no_cache, "Reuse no compiled kernel; precompiled headers stay");
  run->add_flag("--no-batch", line.options().no_batch,
                "Give each test a worker, and each kernel a file, of its own");
  line.add_resources(run);
  line.add_seed(run, "Seeds the inputs (default: 0)");

  CLI::App* list = line.add("list", list_command, "Print one test a line");
  line.add_selection(list);
  list->add_flag("--json", line.options().json, "Print a JSON object a line");
}

}  // namespace assay
