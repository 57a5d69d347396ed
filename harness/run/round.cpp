#include "harness/run/round.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "harness/collect/collection.hpp"
#include "harness/run/exchange.hpp"

namespace assay {
namespace {

// Forks that have generated code and wait for the compiler, each with some 50 MiB of its own.
constexpr size_t most_waiting = 16;

/// What `assay.worker:prepare` says of its worker.
enum class Fitness {
  ready,
  full,     ///< it takes no more tests
  spoiled,  ///< for every test that it holds
};

Fitness parse_fitness(const Json& reply) {
  static const std::map<std::string, Fitness> names{
      {"ready", Fitness::ready}, {"full", Fitness::full}, {"spoiled", Fitness::spoiled}};
  return names.at(reply);
}

struct Member {
  const Attempt* attempt;
  Evidence evidence;
  std::shared_ptr<Worker> worker;
  bool unshareable = false;  ///< it harmed a worker, so it does everything in its own fork
};

/// A member on one toolchain.
struct Run {
  const Member* member;
  const Toolchain* toolchain;
  Evidence evidence;
  std::unique_ptr<Worker> fork;
  std::optional<Exchange> exchange;
};

Json name_test(const Attempt& attempt) {
  return {{"case", attempt.test->case_name}, {"dtype", attempt.test->dtype}};
}

class Performance {
 public:
  Performance(const Round& round, const RoundContext& context) : round_(round), context_(context) {
    members_.reserve(round.attempts.size());
    for (const Attempt& attempt : round.attempts) members_.push_back({&attempt});
  }

  void perform() {
    for (std::span<Member> rest = members_; !rest.empty();) {
      const auto end = std::ranges::find_if(rest, [&](const Member& member) {
        return member.attempt->test->file != rest[0].attempt->test->file;
      });
      prepare({rest.begin(), end});
      rest = {end, rest.end()};
    }
    run_prepared();
  }

 private:
  /// Prepares members of one file in one worker, or in more if a test spoils it.
  void prepare(std::span<Member> members) {
    if (members.empty()) return;
    Evidence opening;
    auto worker = open_file(members, opening);
    for (size_t at = 0; at < members.size(); ++at) {
      Member& member = members[at];
      member.evidence = opening;
      opening.seconds = {};
      const Fitness fitness =
          opening.is_settled() || member.unshareable ? Fitness::ready : prepare_in(*worker, member);
      if (fitness == Fitness::spoiled) {
        worker.reset();
        for (Member& lost : members.first(at)) lost.worker.reset();
        const bool is_final = !member.unshareable;
        prepare(members.first(is_final ? at : at + 1));
        if (is_final) ready_.push_back(&member);
        return prepare(members.subspan(at + 1));
      }
      member.worker = worker;
      context_.on_prepared(*member.attempt);
      if (fitness == Fitness::full) {
        for (Member& held : members.first(at + 1)) ready_.push_back(&held);
        worker.reset();
        run_prepared();
        return prepare(members.subspan(at + 1));
      }
    }
    for (Member& held : members) ready_.push_back(&held);
  }

  std::shared_ptr<Worker> open_file(std::span<const Member> members, Evidence& evidence) {
    const Attempt& first = *members[0].attempt;
    Json toolchains = Json::array();
    for (const Toolchain& toolchain : context_.plan.toolchains) {
      if (toolchain.target() == first.emitter->target()) toolchains.push_back(describe(toolchain));
    }
    const Json arguments{{"file", first.test->file},
                         {"device", context_.plan.device},
                         {"seed", context_.plan.seed},
                         {"emitter", describe(*first.emitter)},
                         {"toolchains", toolchains}};
    std::shared_ptr<Worker> worker = context_.host.fork();
    Evidence loading;
    Exchange exchange(*worker, loading, "assay.worker:open_file", arguments,
                      std::max(context_.plan.timeout, least_time_to_load));
    finish(exchange, loading, *first.emitter);
    // Code that a file compiles as it is imported belongs to none of its tests.
    evidence = {.findings = loading.findings,
                .skip_reason = loading.skip_reason,
                .log = loading.log,
                .seconds = loading.seconds};
    return worker;
  }

  Fitness prepare_in(Worker& worker, Member& member) {
    Exchange exchange(worker, member.evidence, "assay.worker:prepare", name_test(*member.attempt),
                      context_.plan.timeout);
    if (finish(exchange, member.evidence, *member.attempt->emitter) == Exchange::State::replied) {
      const Fitness fitness = parse_fitness(exchange.reply());
      member.unshareable = fitness == Fitness::spoiled;
      return fitness;
    }
    // In a rehearsal the kernels return zeros, so a death there proves nothing about the test.
    member.unshareable = member.evidence.stage == "rehearsal";
    return Fitness::spoiled;
  }

  /// Compiles on demand, for the case that calls `torch.compile` outside its subject.
  Exchange::State finish(Exchange& exchange, Evidence& evidence, const Toolchain& toolchain) {
    Exchange::State state{};
    while ((state = exchange.advance()) == Exchange::State::waiting_for_kernel) build(toolchain, {&evidence});
    for (EmittedKernel& kernel : evidence.kernels) kernel.built.reset();
    return state;
  }

  void run_prepared() {
    for (const Toolchain& toolchain : context_.plan.toolchains) {
      std::list<Run> runs;
      for (const Member* member : ready_) {
        if (std::ranges::count(member->attempt->toolchains, &toolchain) > 0) {
          Seconds& seconds = runs.emplace_back(Run{member, &toolchain, member->evidence}).evidence.seconds;
          const auto sharers = static_cast<double>(member->attempt->toolchains.size());
          seconds = {.eager = seconds.eager / sharers, .codegen = seconds.codegen / sharers};
        }
      }
      run_all(runs, toolchain);
    }
    for (Member* member : std::exchange(ready_, {})) *member = {member->attempt};
  }

  /// A run that generates code as it goes stops at its first kernel. Those that wait share the next batch.
  void run_all(std::list<Run>& runs, const Toolchain& toolchain) {
    while (!runs.empty()) {
      std::vector<Evidence*> unfinished;
      for (Run& run : runs) unfinished.push_back(&run.evidence);
      build(toolchain, unfinished);
      size_t waiting = 0;
      for (auto run = runs.begin(); run != runs.end() && waiting < most_waiting;) {
        if (advance(*run)) {
          run->fork.reset();
          context_.on_finished(*run->member->attempt, toolchain, run->evidence);
          run = runs.erase(run);
        } else {
          ++waiting;
          ++run;
        }
      }
    }
  }

  /// Returns whether the run is over.
  bool advance(Run& run) const {
    if (!run.exchange) {
      if (run.evidence.is_settled()) return true;
      run.fork = run.member->worker->fork();
      run.exchange.emplace(*run.fork, run.evidence, "assay.worker:run", name_test(*run.member->attempt),
                           context_.plan.timeout);
    }
    return run.exchange->advance() != Exchange::State::waiting_for_kernel;
  }

  void build(const Toolchain& toolchain, const std::vector<Evidence*>& all) const {
    std::vector<Kernel> kernels;
    std::vector<std::pair<Evidence*, EmittedKernel*>> owners;
    for (Evidence* evidence : all) {
      for (EmittedKernel& kernel : evidence->kernels) {
        if (kernel.built) continue;
        kernels.push_back(kernel.for_toolchain(toolchain.name));
        owners.emplace_back(evidence, &kernel);
      }
    }
    std::vector<Built> built = context_.builder.build(toolchain, kernels, round_.batching);
    for (size_t at = 0; at < built.size(); ++at) {
      owners[at].first->seconds.compile += built[at].cpu_seconds;
      owners[at].second->built = std::move(built[at]);
    }
  }

  const Round& round_;
  const RoundContext& context_;
  std::vector<Member> members_;
  std::vector<Member*> ready_;
};

}  // namespace

void perform_round(const Round& round, const RoundContext& context) {
  std::set<std::pair<const Test*, const Toolchain*>> finished;
  RoundContext noting = context;
  noting.on_finished = [&](const Attempt& attempt, const Toolchain& toolchain, const Evidence& evidence) {
    finished.emplace(attempt.test, &toolchain);
    context.on_finished(attempt, toolchain, evidence);
  };
  try {
    Performance(round, noting).perform();
  } catch (const LostWorker&) {
    // Its tests start over, one by one. If it was the host that died, the first of them throws again.
    for (Attempt attempt : round.attempts) {
      std::erase_if(attempt.toolchains,
                    [&](const Toolchain* toolchain) { return finished.contains({attempt.test, toolchain}); });
      if (!attempt.toolchains.empty()) Performance({{attempt}, round.batching}, context).perform();
    }
  }
}

Json describe(const Toolchain& toolchain) {
  return {{"name", toolchain.name},
          {"compiler", toolchain.compiler},
          {"isa", toolchain.isa},
          {"system", toolchain.system}};
}

}  // namespace assay
