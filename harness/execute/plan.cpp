#include "harness/execute/plan.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "harness/model/environment.hpp"

namespace assay {
namespace {

// Past this, a batch saves little more and results are long in coming.
constexpr size_t most_attempts = 64;
// Each file of a batch keeps a worker in memory.
constexpr size_t most_files = 10;

size_t divide_up(size_t total, size_t parts) { return (total + parts - 1) / parts; }

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

void describe_call(const Plan& plan, RunInfo& info) {
  info.seed = plan.seed;
  info.config = plan.config;
  info.command = plan.command;
  info.environment = Environment::current().all();
  info.tables.assign(plan.tables.begin(), plan.tables.end());
  info.shard = plan.shard;
  info.started = plan.resumed && !plan.resumed->is_new_run ? plan.resumed->info.started : utc_now();
  info.state = RunState::running;
  info.planned = plan.tests.size() * plan.toolchains.size();
  info.jobs = plan.jobs;
  info.selection = plan.selection;
  info.selected = plan.selected;
  info.sources = plan.sources;
  info.files = plan.files;
  info.samples = plan.samples;
  info.static_shapes = plan.static_shapes;
  info.narrowing = Narrowing::listed;
  info.left_out = plan.left_out;
}

std::vector<Batch> deal_batches(std::span<const Attempt> attempts, int jobs, bool batched) {
  if (attempts.empty()) return {};
  const size_t count = jobs * divide_up(attempts.size(), jobs * most_attempts);
  const size_t size = batched ? divide_up(attempts.size(), count) : 1;
  std::vector<Batch> batches;
  size_t files = 0;
  const Attempt* previous = nullptr;
  for (const Attempt& attempt : attempts) {
    if (previous != nullptr && previous->test->file != attempt.test->file) ++files;
    if (previous == nullptr || previous->emitter != attempt.emitter || files == most_files ||
        batches.back().attempts.size() == size) {
      batches.push_back({.batching = batched ? Batching::together : Batching::alone});
      files = 0;
    }
    batches.back().attempts.push_back(attempt);
    previous = &attempt;
  }
  return batches;
}

std::vector<const Toolchain*> all_toolchains(const Plan& plan) {
  std::vector<const Toolchain*> toolchains;
  toolchains.reserve(plan.toolchains.size());
  for (const Toolchain& toolchain : plan.toolchains) toolchains.push_back(&toolchain);
  return toolchains;
}

std::vector<Attempt> group_by_target(const Plan& plan, std::span<const Toolchain* const> toolchains) {
  std::map<std::string, std::vector<const Toolchain*>> targets;
  for (const Toolchain* toolchain : toolchains) {
    // Inductor builds a C++ wrapper itself, with the compiler that it emitted for.
    targets[plan.wrapper == Wrapper::python ? toolchain->target() : toolchain->name].push_back(toolchain);
  }
  std::vector<Attempt> attempts;
  for (const auto& [target, sharers] : targets) {
    // Code for gcc can be respelled for clang, but not the other way round.
    const auto gcc = std::ranges::find(sharers, "gcc", &Toolchain::family);
    attempts.push_back({nullptr, gcc == sharers.end() ? sharers[0] : *gcc, sharers});
  }
  return attempts;
}

Result blank_result(const Plan& plan, const RunInfo& info, const Test& test, const Toolchain& toolchain) {
  std::vector<std::string> platforms = toolchain.platforms;
  if (plan.stress) platforms.emplace_back("stress");
  if (plan.static_shapes) platforms.emplace_back("static");
  // A mark that expects no wrong result only says that the code is not dynamic.
  const bool is_unmarked = plan.static_shapes && !test.marked_xfail.contains(Kind::mismatch);
  return {.case_name = test.case_name,
          .configuration = {.device = plan.device,
                            .dtype = test.dtype,
                            .toolchain = toolchain.name,
                            .compiler = toolchain.family,
                            .compiler_version = toolchain.version,
                            .isa = toolchain.isa.empty() ? info.isa : toolchain.isa,
                            .platforms = platforms,
                            .wrapper = plan.wrapper,
                            .torch = info.torch},
          .marked_xfail = is_unmarked ? Kinds() : test.marked_xfail,
          .family = test.family(),
          .file = test.location(),
          .line = test.line,
          .listed_in = test.defined_in.empty() ? "" : test.file,
          .rerun = plan.rerun_command(test, toolchain)};
}

}  // namespace assay
