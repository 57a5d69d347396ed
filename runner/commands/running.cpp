#include "runner/commands/running.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/base/hash.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/machine.hpp"
#include "harness/base/text.hpp"
#include "harness/changes/circumstances.hpp"
#include "harness/changes/reuse.hpp"
#include "harness/model/environment.hpp"
#include "harness/store/history.hpp"
#include "harness/store/resume.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/cluster.hpp"
#include "runner/commands/debugging.hpp"
#include "runner/commands/selection.hpp"
#include "runner/commands/suites.hpp"

namespace assay {
namespace {

/// The options that change what a test does. A rerun repeats them, and --changed compares them.
Words result_options(const Options& options) {
  Words words;
  if (options.wrapper != Options().wrapper)
    words.insert(words.end(), {"--wrapper", name_of(options.wrapper)});
  if (options.samples != Options().samples)
    words.insert(words.end(), {"--samples", std::to_string(options.samples)});
  if (options.every_call) words.emplace_back("--every-call");
  if (options.stress) words.emplace_back("--stress");
  if (options.no_prove) words.emplace_back("--no-prove");
  if (options.static_shapes) words.emplace_back("--static");
  if (options.seed != 0) words.insert(words.end(), {"--seed", std::to_string(options.seed)});
  if (options.timeout != Options().timeout)
    words.insert(words.end(), {"--timeout", fmt::format("{:g}", options.timeout)});
  for (const auto& setting : options.config) words.insert(words.end(), {"--config", setting});
  return words;
}

std::string rerun_command(const Options& options, const std::string& device, const Test& test,
                          const Toolchain& toolchain) {
  const std::string launcher = environment_value("ASSAY_COMMAND");
  std::vector<std::string> words{
      launcher.empty() ? fs::canonical("/proc/self/exe").replace_filename("assay").string() : launcher,
      "run"};
  std::ranges::copy(arguments_for_file_of(test), std::back_inserter(words));
  if (!test.load_failure)
    words.insert(words.end(), {"-k", keyword_for(test.case_name, device), "--dtype", test.dtype});
  if (!options.toolchains.empty()) words.insert(words.end(), {"--toolchain", toolchain.preset});
  for (const auto& table : options.expectations) words.insert(words.end(), {"--expectations", table});
  std::ranges::copy(result_options(options), std::back_inserter(words));
  return Environment::current().assignments() + shell_join(words);
}

History recall(const Options& options) {
  History history = History::load(options.out);
  // A run that is resumed picks and orders its tests as it did at first.
  if (options.resume && fs::exists(options.out / "results.jsonl")) return history;
  try {
    history.add(load_run(options.out));
  } catch (const Error&) {
    if (options.last_failed) throw;
  }
  return history;
}

[[noreturn]] void refuse_without_failures(const Options& options) {
  throw Error(fmt::format("--last-failed selects no test: none of these failed when it last ran in {}",
                          display_path(options.out)),
              "Leave --last-failed out, or name the folder of that run with --out.");
}

/// With no path given, the files are those that hold the failures.
Options aimed_at_failures(Options options, const History& history) {
  const std::vector<fs::path> files = history.files_with_failures(device_of(options));
  if (files.empty()) refuse_without_failures(options);
  if (!options.arguments.empty() || !options.suites.empty() || !options.models.empty()) return options;
  for (const fs::path& stored : files) {
    const fs::path file = current_place_of(stored);
    if (!fs::exists(file)) continue;
    const auto words = arguments_for_file_of({.file = file});
    if (words.size() == 1) options.arguments.push_back(file);
    if (words[0] == "--suite") options.suites.push_back(words[1]);
  }
  if (options.arguments.empty() && options.suites.empty()) {
    throw Error("the tests that failed last are in files that are gone, or came from --model",
                "Name their files, or give --model again.");
  }
  return options;
}

void take_tests(Picked picked, const History& history, const Options& options, Plan& plan) {
  plan.tests = std::move(picked.tests);
  plan.selection = picked.digest;
  plan.selected = picked.total;
  if (options.last_failed) {
    std::erase_if(plan.tests, [&](const Test& test) {
      return !test.load_failure && !history.has_failed(test, plan.device);
    });
    if (plan.tests.empty()) refuse_without_failures(options);
  }
  plan.samples = options.samples;
  for (const Test& test : plan.tests) {
    std::erase(plan.left_out.try_emplace(test.case_name, picked.dtypes[test.case_name]).first->second,
               test.dtype);
  }
  std::erase_if(plan.left_out, [](const auto& missing) { return missing.second.empty(); });
  plan.urgent = history.order(plan.tests, plan.device);
  std::map<fs::path, std::string> hashes;
  for (const auto& [file, loads] : picked.loads)
    hashes[file] = loads ? hash_of({read_file(file, 1024 * mebibyte)}) : "unread";
  for (const Test& test : plan.tests) {
    plan.last_seconds.push_back(history.seconds_of(test, plan.device));
    plan.files[test.file] = hashes.at(test.file);
  }
  std::multiset<std::string> contents;
  for (const auto& [file, content] : hashes) contents.insert(content);
  plan.sources = hash_of({fmt::format("{}", fmt::join(contents, " "))});
}

/// An earlier listing stands in for a file while the file's tests hold, so that PyTorch may not be needed.
Picked pick_after(const Changes& changes, const Selection& selection, const Options& options,
                  const Plan& plan, ForkServer& server) {
  if (!options.changed || !changes.why_all().empty()) return selection.pick(server, false);
  const std::set<fs::path> outdated = changes.outdated_files();
  if (!outdated.empty() && plan.device == "cpu") {
    server.import_pytorch(plan.device, plan.builder.cache);
    server.call(request::ImportCompiler());
  }
  Picked picked = selection.pick(server, true, outdated);
  // A listing may be that of another run, with other variables or data.
  const Json last =
      parse_json(fs::exists(options.out / "run.json") ? read_file(options.out / "run.json") : "");
  const bool is_as_last_time = last.is_object() && last.value("selection", Json()) == picked.digest;
  return is_as_last_time ? picked : selection.pick(server, false);
}

void explain_reruns(const Reruns& reruns, Watcher& watcher) {
  constexpr size_t most_named = 20;
  for (const auto& [reason, tests] : reruns) {
    const Words named(tests.begin(),
                      std::next(tests.begin(), static_cast<int>(std::min(tests.size(), most_named))));
    watcher.on_status(fmt::format("running {}, as {}\n  {}{}", count_of(tests.size(), "test"), reason,
                                  fmt::join(named, ", "), tests.size() > most_named ? ", ..." : ""));
  }
}

}  // namespace

Plan draft_plan(const Options& options, const std::string& device) {
  // These may throw, and g++ 16 crashes as it unwinds out of the nested initialiser.
  const int jobs = jobs_of(options);
  const fs::path cache = cache_folder(options);
  const std::vector<fs::path> tables = table_files(options);
  Plan plan{.device = device,
            .seed = options.seed,
            .jobs = jobs,
            .batched = !options.no_batch,
            .timeout = Duration(options.timeout),
            .builder = {.cache = cache,
                        .reuse_kernels = !options.no_cache,
                        .timeout = Duration(options.timeout),
                        .cache_limit = options.cache_limit},
            .tables = tables,
            .command = options.command_line,
            .shard = options.shard,
            .wrapper = options.wrapper,
            .coverage = options.coverage,
            .stress = options.stress,
            .static_shapes = options.static_shapes,
            .fail_fast = options.fail_fast,
            .every_call = options.every_call,
            .show_output = options.show_output,
            .config = options.config,
            .prove = !options.no_prove};
  plan.rerun_command = std::bind_front(rerun_command, std::cref(options), plan.device);
  return plan;
}

void choose_device(const Options& options, ForkServer& server, Plan& plan) {
  if (plan.device != "cpu") {
    refuse_presets_on_gpu(options.toolchains, plan.device);
    return aim_at(find_gpu(plan.device, server, plan.builder.cache), options.toolchains, options.jobs > 0,
                  plan);
  }
  plan.toolchains = choose_toolchains(options.toolchains, options.wrapper);
  if (environment_value("ASSAY_RESIDENT") != "1") return;
  if (plan.toolchains.size() > 1)
    throw Error("ASSAY_RESIDENT=1 takes one toolchain", "Name one, or unset it.");
  plan.persistent = true;
  plan.host_compiler = plan.toolchains[0];
}

StoredRun run_selection(const Options& given, Watcher& watcher, const std::function<bool(const Test&)>& keep,
                        KeptServer* kept) {
  const auto start = Clock::now();
  const double cpu_before = cpu_seconds_so_far();  // The launcher's set-up counts as ours.
  catch_interrupts();
  // All that can be refused without PyTorch is refused before its import.
  const History history = recall(given);
  const Options options = given.last_failed ? aimed_at_failures(given, history) : given;
  const Selection selection(options);
  Plan plan = draft_plan(options, selection.device());
  const Expectations expectations = Expectations::load(plan.tables);
  const Debugging debugging(options);
  KeptServer for_this_run;
  auto& [server, server_started] = kept != nullptr ? *kept : for_this_run;
  if (!server) {
    server.emplace();
    server_started = std::chrono::system_clock::now();
    if (options.show_output) server->show_output();
  }
  if (options.dask.empty()) choose_device(options, *server, plan);
  std::vector<fs::path> further_files{Dependencies::file_name};
  if (options.coverage) further_files.emplace_back(Coverage::file_name);
  Output output(fs::absolute(options.out), further_files);

  const bool keeps_results = options.dask.empty() && (options.changed || options.resume);
  Dependencies dependencies(circumstances_of(plan, result_options(options)));
  Changes changes(keeps_results ? Dependencies::load(options.out) : std::nullopt,
                  dependencies.circumstances(), plan.builder.cache,
                  std::bind_front(&ForkServer::call<request::CompareSources>, &*server));
  Picked picked = pick_after(changes, selection, options, plan, *server);
  if (keep) std::erase_if(picked.tests, std::not_fn(keep));
  take_tests(std::move(picked), history, options, plan);
  const bool needs_pytorch = !options.changed || options.pdb || kept != nullptr;
  const Versions versions =
      needs_pytorch ? server->import_pytorch(plan.device, plan.builder.cache) : Versions();
  debugging.start(expectations, versions, plan, *server);
  Reruns reruns;
  if (options.changed)
    plan.resumed = reuse_from(options.out, plan, expectations, changes, dependencies, reruns);
  if (options.resume) plan.resumed = resume_from(options.out, plan, versions.torch, expectations);
  if (options.resume && keeps_results && plan.resumed)
    drop_outdated(*plan.resumed, plan, changes, dependencies, reruns);
  explain_reruns(reruns, watcher);
  history.save(output.files());

  RunInfo info{.assay = ASSAY_VERSION, .torch = versions.torch, .python = versions.python};
  if (options.dask.empty()) {
    Recording recording(std::move(dependencies), plan.builder.cache, server_started);
    info = run_tests(plan, expectations, *server, output, recording, watcher);
    for_this_run.server.reset();
    // Only once the fork server has ended does its time count.
    info.cpu_seconds = cpu_seconds_so_far() - cpu_before;
  } else {
    const DaskPython dask = find_dask(*server, watcher);
    server.reset();
    info.cpu_seconds = cpu_seconds_so_far() - cpu_before;
    info = run_on_cluster(cluster_run_of(options, plan, dask), plan, info, output, watcher);
  }
  info.wall_seconds = Duration(Clock::now() - start).count();
  if (plan.resumed && !plan.resumed->is_new_run) {
    info.cpu_seconds += plan.resumed->info.cpu_seconds;
    info.wall_seconds += plan.resumed->info.wall_seconds;
  }
  output.write_info(info);
  return load_run(options.out);
}

}  // namespace assay
