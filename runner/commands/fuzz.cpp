#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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

size_t count_findings(const Triage& triage) {
  return std::ranges::count_if(triage.groups(),
                               [](const FailureGroup& group) { return !group.name.empty(); });
}

Json summary_of(const Search& search, const Triage& triage) {
  Json findings = Json::array();
  Json unconfirmed = Json::array();
  for (const FailureGroup& group : triage.groups()) {
    (group.name.empty() ? unconfirmed : findings)
        .push_back({{"name", group.name},
                    {"kind", name_of(group.signature.kind)},
                    {"message", group.message},
                    {"toolchain", group.toolchain},
                    {"operators", group.operators},
                    {"source", group.source},
                    {"programs", group.programs}});
  }
  Json reached;
  for (const char* group : {"lowerings", "overrides", "patterns"}) reached[group] = search.reached(group);
  return {{"programs", search.tally().programs},
          {"invalid", search.tally().invalid},
          {"failed", search.tally().failed},
          {"fleeting", triage.fleeting()},
          {"unexamined", search.tally().unexamined},
          {"reached", reached},
          {"findings", findings},
          {"unconfirmed", unconfirmed}};
}

void print_summary(const Search& search, const Triage& triage, const RunInfo& info, const fs::path& out) {
  const Search::Tally& tally = search.tally();
  print_line();
  for (const FailureGroup& group : triage.groups()) {
    if (group.name.empty()) continue;
    print_line(
        fmt::format("{:>5}  {}  {}", group.programs.size(), group.name, fmt::join(group.operators, " ")));
  }
  print_line(fmt::format("{} in {}, {} valid in eager; they reached {} and {}",
                         count_of(tally.programs, "program"), format_duration(info.wall_seconds),
                         tally.programs - tally.invalid, count_of(search.reached("lowerings"), "lowering"),
                         count_of(search.reached("patterns"), "emitted pattern")));
  const size_t findings = count_findings(triage);
  if (const size_t dropped = triage.groups().size() - findings + triage.fleeting(); dropped > 0) {
    print_line(fmt::format("{} did not show again, or not under plain torch.compile: see {}",
                           count_of(dropped, "failure"), display_path(out / "fuzz.json")));
  }
  if (tally.unexamined > 0) {
    print_line(fmt::format("time ran out before {} could be looked into: see {}",
                           count_of(tally.unexamined, "failure"), display_path(out / "programs.jsonl")));
  }
  if (findings == 0) return print_line("no findings", Style::green);
  print_line(fmt::format("{}: cases in {}, and scripts in {}", count_of(findings, "finding"),
                         display_path(out / "findings"), display_path(out / "repro")),
             Style::red);
}

Plan plan_fuzzing(const Options& options, ForkServer& server) {
  if (!options.device.empty() && options.device != "cpu")
    throw Error("assay fuzz runs on the CPU only", "Leave out --device. On a GPU, try `assay run --stress`.");
  if (!options.dtypes.empty()) print_warning("--dtype is ignored, since each program mixes dtypes");
  Plan plan = draft_plan(options, "cpu");
  plan.coverage = true;  // It guides the search.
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
  const SearchLimits limits{deadline_after(Duration(options.fuzz_time)), options.fuzz_programs};
  catch_interrupts();
  const double cpu_before = cpu_seconds_so_far();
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
  Triage triage(session, std::move(folders), [&](const FailureGroup& group, Outcome& outcome) {
    output.write_artifacts(outcome.record, *outcome.toolchain, outcome.result);
    Expectations::load({}).judge(outcome.result);
    output.append(outcome.result);
    ++info.planned;
    if (live) redraw_line("");
    print("found ", Style::red);
    print_line(fmt::format("{} [{}]: {}", group.name, group.toolchain, group.message));
    std::fflush(stdout);
  });
  const Descriptor log = output.files().open_growing("programs.jsonl");
  Search search(session, triage,
                [&](const Json& line) { write_all(log, to_text(line) + '\n', out / "programs.jsonl"); });
  const auto save_summary = [&] {
    output.files().write("fuzz.json", to_text(summary_of(search, triage), 2) + '\n');
  };
  try {
    search.run(limits, [&] {
      save_summary();
      if (!live) return;
      const double left = std::max(0.0, Duration(limits.deadline - Clock::now()).count());
      redraw_line(fmt::format("{}, {}, {} left", count_of(search.tally().programs, "program"),
                              count_of(count_findings(triage), "finding"), format_duration(left)));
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
  print_summary(search, triage, info, out);
  return info.state != RunState::complete ? interrupted_status : count_findings(triage) > 0 ? 1 : 0;
}

}  // namespace assay
