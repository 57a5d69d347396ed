#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void add_inner_loop(CLI::App* run, Options& options) {
  run->add_flag("--last-failed", options.last_failed,
                "Only the tests whose last result in OUT was unexpected");
  run->add_flag("-x,--fail-fast", options.fail_fast, "Stop at the first unexpected result");
  run->add_flag("--resume", options.resume, "Keep the results in OUT, and run the tests that have none");
  run->add_flag("--changed", options.changed,
                "Only the tests that an edit since the run in OUT can affect; keep the other results")
      ->excludes("--resume", "--dask");
  run->add_flag("--watch", options.watch, "Stay, and do that on each save")
      ->excludes("--resume", "--dask", "--last-failed");
}

void add_debugging(CLI::App* run, Options& options) {
  const auto check_form = [](const std::string& setting) {
    const size_t sign = setting.find('=');
    return sign != 0 && sign != std::string::npos ? "" : "give KEY=VALUE, such as cpp.simdlen=1";
  };
  run->add_option("--config", options.config,
                  "A setting of Inductor's, or with dynamo. of Dynamo's; repeat it")
      ->allow_extra_args(false)
      ->check(check_form)
      ->type_name("KEY=VALUE");
  run->add_flag("-s", options.show_output, "Show what the tests print, as it comes")->excludes("--dask");
  run->add_flag("--pdb", options.pdb, "Stop in Python's debugger at a failure or a breakpoint()")
      ->excludes("--dask");
}

void add_every_call(CLI::App* command, Options& options) {
  command->add_flag("--every-call", options.every_call,
                    "Compare each compiled call of a program, not only some");
}

}  // namespace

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
  run->add_flag("--static", line.options().static_shapes,
                "Compile for static shapes, with no check for dynamic code");
  run->add_flag("--no-prove", line.options().no_prove,
                "Leave out the proofs of bounds, coverage, races and overflow");
  run->add_flag("--coverage", line.options().coverage, "Record which lowerings and overrides are exercised");
  run->add_flag("--no-cache", line.options().no_cache, "Reuse no compiled kernel; precompiled headers stay");
  run->add_flag("--no-batch", line.options().no_batch,
                "Give each test a worker, and each kernel a file, of its own");
  run->add_option("--cache-limit", line.options().cache_limit, "Such as 500M (default: 8G)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  line.add_resources(run);
  line.add_seed(run, "Seeds the inputs (default: 0)");
  add_every_call(run, line.options());
  run->add_option("--dask", line.options().dask, "Run on the Dask cluster at this address, or on a local one")
      ->type_name("ADDRESS|local");
  add_inner_loop(run, line.options());
  add_debugging(run, line.options());

  CLI::App* exec =
      line.add("exec", exec_command, "Run any command, and compare its compiled calls with eager");
  line.add_arguments(exec, "COMMAND", "After --, such as: -- python train.py --steps 100")->required();
  line.add_tables(exec);
  line.add_out(exec);
  line.add_device(exec);
  exec->get_option("--device")->description("Only the calls on cpu, cuda or xpu (default: all)");
  add_every_call(exec, line.options());

  CLI::App* list = line.add("list", list_command, "Print one test a line");
  line.add_selection(list);
  list->add_flag("--json", line.options().json, "Print a JSON object a line");

  CLI::App* merge = line.add("merge", merge_command, "Join shards into one run in OUT, with a report");
  line.add_arguments(merge, "RESULTS", "The shards' folders or results files")->required();
  line.add_out(merge);
}

}  // namespace assay
