#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void add_inner_loop(CLI::App* run, Options& options) {
  run->add_flag("--last-failed", options.last_failed, "Only the tests whose last result was unexpected");
  run->add_flag("-x,--fail-fast", options.fail_fast, "Stop at the first unexpected result");
  run->add_flag("--resume", options.resume,
                "Continue the last run: keep its results, and run the tests that have none");
  run->add_flag("--changed", options.changed,
                "Only the tests that your edits since the last run can affect; keep the other results")
      ->excludes("--resume", "--dask");
  run->add_flag("--watch", options.watch,
                "Keep running, and rerun the affected tests each time you save a file")
      ->excludes("--resume", "--dask", "--last-failed");
}

void add_debugging(CLI::App* run, Options& options) {
  const auto check_form = [](const std::string& setting) {
    const size_t sign = setting.find('=');
    return sign != 0 && sign != std::string::npos ? "" : "give KEY=VALUE, such as cpp.simdlen=1";
  };
  run->add_option("--config", options.config,
                  "Set an option of Inductor, such as cpp.simdlen=1, or dynamo.NAME for one of Dynamo; can "
                  "be repeated")
      ->allow_extra_args(false)
      ->check(check_form)
      ->type_name("KEY=VALUE");
  run->add_flag("-s", options.show_output, "Show what the tests print")->excludes("--dask");
  run->add_flag("--pdb", options.pdb, "Stop in Python's debugger at a failure or a breakpoint()")
      ->excludes("--dask");
}

void add_every_call(CLI::App* command, Options& options) {
  command->add_flag("--every-call", options.every_call,
                    "Compare every compiled call of a program, not just a sample");
}

/// Lists options under a heading in the help.
void group(CLI::App* command, const char* heading, const Words& options) {
  for (const std::string& name : options) command->get_option(name)->group(heading);
}

}  // namespace

void add_running_commands(CommandLine& line) {
  CLI::App* run = line.add("run", run_command, "Compile tests, and compare them with eager");
  line.add_selection(run);
  line.add_tables(run);
  line.add_out(run);
  line.add_wrapper(run);
  add_list(run, "--model", line.options().models,
           "Test these pretrained models: Hugging Face names, or folders");
  run->add_option("--samples", line.options().samples,
                  "How many samples of each operator the opinfo suite tests (default: 2)")
      ->check(between(1, 300, "a number from 1 to 300"))
      ->type_name("N");
  run->add_flag("--stress", line.options().stress, "Also try extreme values, such as NaN, and more sizes");
  run->add_flag("--static", line.options().static_shapes,
                "Compile for fixed sizes, and do not require dynamic code");
  run->add_flag("--no-prove", line.options().no_prove,
                "Skip the proofs that kernels use memory safely at all sizes");
  run->add_flag("--coverage", line.options().coverage,
                "Record which parts of Inductor the tests reach, for `assay coverage`");
  run->add_flag("--no-cache", line.options().no_cache, "Compile all kernels again, even if they are cached");
  run->add_flag("--no-batch", line.options().no_batch,
                "Run each test in its own process, and compile each kernel separately");
  run->add_option("--cache-limit", line.options().cache_limit,
                  "The size of the cache, such as 500M (default: 8G)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  line.add_resources(run);
  line.add_seed(run, "The seed for random inputs (default: 0)");
  add_every_call(run, line.options());
  run->add_option("--dask", line.options().dask,
                  "Run on the Dask cluster at this address; `local` starts one")
      ->type_name("ADDRESS|local");
  add_inner_loop(run, line.options());
  add_debugging(run, line.options());
  group(run, "Which tests",
        {"-k", "--suite", "--model", "--samples", "--device", "--dtype", "--toolchain", "--shard", "--only",
         "--last-failed", "--resume", "--changed", "--watch"});
  group(run, "What is checked",
        {"--expectations", "--wrapper", "--stress", "--static", "--no-prove", "--coverage", "--seed",
         "--every-call", "--config"});
  group(
      run, "How tests run",
      {"--out", "--cache-dir", "--cache-limit", "--no-cache", "--no-batch", "--jobs", "--timeout", "--dask"});
  group(run, "Debugging", {"--fail-fast", "-s", "--pdb"});

  CLI::App* exec =
      line.add("exec", exec_command, "Run your program, and compare its compiled calls with eager");
  line.add_arguments(exec, "COMMAND", "Your command, after --, as in: assay exec -- python train.py")
      ->required();
  line.add_tables(exec);
  line.add_out(exec);
  line.add_device(exec);
  exec->get_option("--device")->description("Only the calls on cpu, cuda or xpu (default: all)");
  add_every_call(exec, line.options());

  CLI::App* list = line.add("list", list_command, "List the tests that `run` would select");
  line.add_selection(list);
  list->add_flag("--json", line.options().json, "Print one line of JSON for each test");

  CLI::App* merge = line.add("merge", merge_command, "Join the results of shards into one run");
  line.add_arguments(merge, "RESULTS", "The shards' folders or results files")->required();
  line.add_out(merge);
}

}  // namespace assay
