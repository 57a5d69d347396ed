#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/fuzz/search.hpp"
#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/exit_status.hpp"
#include "runner/commands/running.hpp"
#include "runner/print/progress.hpp"

namespace assay {
namespace {

size_t count_news(const Corpus& corpus) {
  return std::ranges::count_if(
      corpus.causes, [](const FoundCause& cause) { return !cause.name.empty() && !cause.is_known; });
}

/// The failures that have no cause, as the time was up or the run was interrupted.
size_t count_unexamined(const Search& search, const Corpus& corpus) {
  size_t count = search.tally().failed;
  for (const FoundCause& cause : corpus.causes) count -= cause.programs.size();
  return count;
}

Json summary_of(const Search& search, const Corpus& corpus) {
  Json findings = Json::array();
  Json known = Json::array();
  Json unconfirmed = Json::array();
  for (const FoundCause& cause : corpus.causes) {
    if (cause.programs.empty()) continue;
    (cause.name.empty() ? unconfirmed
     : cause.is_known   ? known
                        : findings)
        .push_back({{"name", cause.name},
                    {"kind", cause.traits[0].signature.kind},
                    {"message", cause.message},
                    {"toolchain", cause.toolchain},
                    {"family", cause.family},
                    {"stage", cause.stage},
                    {"culprit", cause.culprit},
                    {"operator", cause.operator_name},
                    {"operators", cause.traits[0].operators},
                    {"source", cause.source},
                    {"programs", cause.programs}});
  }
  Json reached;
  for (const char* group : {"lowerings", "overrides", "patterns"}) reached[group] = search.reached(group);
  const Search::Tally& tally = search.tally();
  return {{"programs", tally.programs},
          {"invalid", tally.invalid},
          {"compiled", tally.compiled},
          {"failed", tally.failed},
          {"unexamined", count_unexamined(search, corpus)},
          {"reached", reached},
          {"findings", findings},
          {"known", known},
          {"unconfirmed", unconfirmed},
          {"corpus", corpus}};
}

void print_summary(const Search& search, const Corpus& corpus, const RunInfo& info, const fs::path& out) {
  const Search::Tally& tally = search.tally();
  size_t unconfirmed = 0;
  size_t known = 0;
  print_line();
  for (const FoundCause& cause : corpus.causes) {
    if (cause.programs.empty()) continue;
    if (cause.name.empty()) {
      ++unconfirmed;
    } else if (cause.is_known) {
      ++known;
    } else {
      print_line(fmt::format("{:>5}  {:13}  {}", cause.programs.size(), cause.stage, cause.name));
    }
  }
  print_line(fmt::format("{} in {}, {} valid in eager; the {} that were compiled reached {} and {}",
                         count_of(tally.programs, "program"), format_duration(info.wall_seconds),
                         tally.programs - tally.invalid, tally.compiled,
                         count_of(search.reached("lowerings"), "lowering"),
                         count_of(search.reached("patterns"), "emitted pattern")));
  const std::string details = display_path(out / "fuzz.json");
  if (known > 0) print_line(fmt::format("{} showed again: see {}", count_of(known, "known cause"), details));
  if (unconfirmed > 0) {
    print_line(fmt::format("{} did not show again, or not under plain torch.compile: see {}",
                           count_of(unconfirmed, "failure"), details));
  }
  if (const size_t left = count_unexamined(search, corpus); left > 0) {
    print_line(fmt::format("time ran out before {} could be looked into: see {}", count_of(left, "failure"),
                           display_path(out / "programs.jsonl")));
  }
  const size_t news = count_news(corpus);
  if (news == 0) return print_line(known > 0 ? "no new findings" : "no findings", Style::green);
  print_line(fmt::format("{}: cases in {}, and scripts in {}", count_of(news, "finding"),
                         display_path(out / "findings"), display_path(out / "repro")),
             Style::red);
}

/// The bundled cases, and the findings that have gathered in the output folder.
Words files_to_mutate(const fs::path& out) {
  Words files;
  for (const fs::path& folder : {project_folder() / "cases", out / "findings"}) {
    if (!fs::is_directory(folder)) continue;
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.extension() == ".py" && !file.filename().string().starts_with('_')) files.push_back(file);
    }
  }
  std::ranges::sort(files);
  return files;
}

SearchOptions search_options(const Options& options) {
  SearchOptions search{.deadline = deadline_after(Duration(options.fuzz_time)),
                       .programs = options.fuzz_programs,
                       .parents = files_to_mutate(fs::absolute(options.out))};
  const Words& names = spellings(Family());
  for (size_t at = 0; at < names.size(); ++at) {
    if (options.fuzz_families.empty() || std::ranges::count(options.fuzz_families, names[at]) > 0)
      search.families.push_back(static_cast<Family>(at));
  }
  return search;
}

Plan plan_fuzzing(const Options& options, ForkServer& server) {
  if (!options.dtypes.empty()) print_warning("--dtype is ignored, since each program mixes dtypes");
  Plan plan = draft_plan(options, options.device.empty() ? "cpu" : options.device);
  plan.coverage = true;  // For the summary.
  choose_device(options, server, plan);
  std::erase_if(plan.toolchains, [](const Toolchain& toolchain) {
    if (!toolchain.skip_reason.empty())
      print_warning(fmt::format("{} is left out: {}", toolchain.name, toolchain.skip_reason));
    return !toolchain.skip_reason.empty();
  });
  if (plan.toolchains.empty())
    throw Error("no toolchain is left to fuzz", "Name one that this machine can run.");
  return plan;
}

}  // namespace

int fuzz_command(const Options& options) {
  const auto start = Clock::now();
  const SearchOptions wanted = search_options(options);
  Corpus corpus = options.corpus.empty() ? Corpus() : Corpus::load(run_named(options.corpus, options));
  catch_interrupts();
  const double cpu_before = cpu_seconds_so_far();
  ::setenv("ASSAY_RECORD", "0", 1);  // Nobody asks which programs an edit affects.
  std::optional<ForkServer> server(std::in_place);
  const Plan plan = plan_fuzzing(options, *server);
  const fs::path out = fs::absolute(options.out);
  Output output(out, {"fuzz.json", "programs.jsonl"});
  FindingFolders folders(out);
  Progress progress;
  std::optional<FuzzSession> held(std::in_place, plan, *server,
                                  [&](const std::string& text) { progress.on_status(text); });
  FuzzSession& session = *held;
  RunInfo info = session.info();
  describe_call(plan, info);
  info.tables.clear();
  output.begin(info);
  make_folder(out / "findings");
  print_line(fmt::format("fuzzing PyTorch {} with the seed {}", info.torch, plan.seed), Style::bold);

  const bool live = is_terminal(stdout);
  Triage triage(session, corpus.causes, std::move(folders), [&](const FoundCause& cause, Outcome& outcome) {
    output.write_artifacts(outcome.record, *outcome.toolchain, outcome.result);
    Expectations::load({}).judge(outcome.result);
    output.append(outcome.result);
    ++info.planned;
    if (live) redraw_line("");
    print("found ", Style::red);
    print_line(fmt::format("{} [{}]: {}", cause.name, cause.toolchain, cause.message));
    std::fflush(stdout);
  });
  const Descriptor log = output.files().open_growing("programs.jsonl");
  Search search(session, wanted, corpus, triage,
                [&](const Json& line) { write_all(log, to_text(line) + '\n', out / "programs.jsonl"); });
  const auto save_summary = [&] {
    output.files().write("fuzz.json", to_text(summary_of(search, corpus), 2) + '\n');
  };
  try {
    search.run([&] {
      save_summary();
      if (!live) return;
      const double left = std::max(0.0, Duration(wanted.deadline - Clock::now()).count());
      redraw_line(fmt::format("{}, {}, {} left", count_of(search.tally().programs, "program"),
                              count_of(count_news(corpus), "finding"), format_duration(left)));
    });
    info.state = RunState::complete;
  } catch (const Interrupted&) {
    info.state = RunState::interrupted;
  }
  if (live) redraw_line("");
  save_summary();
  output.files().seal("programs.jsonl");
  held.reset();
  server.reset();  // Only once it has ended does its time count.
  info.cpu_seconds = cpu_seconds_so_far() - cpu_before;
  info.wall_seconds = Duration(Clock::now() - start).count();
  output.write_info(info);
  const StoredRun run = load_run(out);
  write_report({&run, 1}, nullptr, out / "report");
  print_summary(search, corpus, info, out);
  return info.state != RunState::complete ? interrupted_status : count_news(corpus) > 0 ? 1 : 0;
}

}  // namespace assay
