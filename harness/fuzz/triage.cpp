#include "harness/fuzz/triage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/hash.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/terminal.hpp"
#include "harness/model/message.hpp"
#include "harness/reduce/repro.hpp"

namespace assay {
namespace {

// More would share more starts of the compiler, but one cause would more often be shrunk twice.
constexpr size_t wave_for_each_job = 8;
constexpr size_t tries_at_operators = 30;
// Drawn inputs are small already. `assay reduce` goes on from there.
constexpr size_t tries_at_inputs = 5;

/// "amin_mismatch_3f2a": the same for a trait in every run, so that findings can gather in one folder.
std::string name_for(const Trait& trait, const Words& operators) {
  constexpr size_t longest = 40;
  std::string name;
  for (const std::string& feature : operators) name += feature.substr(0, feature.find('(')) + "_";
  name = fmt::format("{}_{}_{}", name.substr(0, longest), name_of(trait.signature.kind),
                     hash_of({to_text(Json(trait))}).substr(0, 4));
  static const RE2 between_words("[^A-Za-z0-9]+");
  RE2::GlobalReplace(&name, between_words, "_");
  return name.substr(name.starts_with('_') ? 1 : 0);
}

/// Each try at a hang would cost the whole timeout.
bool can_shrink(const FailingProgram& failing) { return failing.signature.kind != Kind::timeout; }

/// Calls `change` with the failing programs that can shrink, side by side.
void change_programs(auto& owners, const std::function<void(std::span<FailingProgram>)>& change) {
  std::vector<FailingProgram> programs;
  for (const auto& owner : owners) {
    if (can_shrink(owner.failing)) programs.push_back(owner.failing);
  }
  change(programs);
  auto changed = programs.begin();
  for (auto& owner : owners) {
    if (can_shrink(owner.failing)) owner.failing = std::move(*changed++);
  }
}

/// A finding has the same name in every run, so a file that is in its way is most likely the user's edit of
/// it.
fs::path keep_file(const fs::path& file, OwnedFolder& folder) {
  fs::path kept = folder.path() / file.filename();
  if (folder.may_write(file.filename())) {
    folder.write(file.filename(), read_file(file));
  } else {
    print_warning(fmt::format("{} is not as assay wrote it, so it stays, and the new one is dropped",
                              display_path(kept)));
  }
  return kept;
}

}  // namespace

/// A shrunk program with a trait that no cause has.
struct Triage::Candidate {
  FailingProgram failing;
  bool others_pass = false;
  FoundCause cause;
  Test test;  ///< of its case. Nothing lands in OUT until it is confirmed.
  Outcome outcome;
  Repro repro;
};

Triage::Triage(FuzzSession& session, std::list<FoundCause>& causes, FindingFolders folders,
               std::function<void(const FoundCause&, Outcome&)> on_finding)
    : session_(session), index_(causes), folders_(std::move(folders)), on_finding_(std::move(on_finding)) {}

void Triage::take(std::vector<Suspect> suspects, Clock::time_point deadline) {
  for (;;) {
    std::vector<Suspect> wave = next_wave(suspects);
    if (wave.empty() || Clock::now() > deadline) return;
    confirm(shrink_new(std::move(wave), deadline));
  }
}

std::vector<Suspect> Triage::next_wave(std::vector<Suspect>& suspects) {
  std::vector<Suspect> wave;
  std::vector<Trait> traits;
  for (Suspect& suspect : std::exchange(suspects, {})) {
    const Trait trait = Trait::of(suspect.failing);
    if (FoundCause* cause = index_.presumed_for(trait)) {
      cause->programs.push_back(suspect.number);
    } else if (wave.size() < wave_for_each_job * session_.plan().jobs &&
               std::ranges::count(traits, trait) == 0) {
      traits.push_back(trait);
      wave.push_back(std::move(suspect));
    } else {
      suspects.push_back(std::move(suspect));
    }
  }
  return wave;
}

std::vector<Triage::Candidate> Triage::shrink_new(std::vector<Suspect> wave, Clock::time_point deadline) {
  std::vector<Trait> before;
  before.reserve(wave.size());
  for (const Suspect& suspect : wave) before.push_back(Trait::of(suspect.failing));
  change_programs(wave, [&](std::span<FailingProgram> programs) {
    lower_depths(programs, session_);
    shrink(programs, ShrinkStep::operators, session_, {deadline, tries_at_operators});
  });
  std::vector<Candidate> candidates;
  for (size_t at = 0; at < wave.size(); ++at) {
    Suspect& suspect = wave[at];
    const Trait trait = Trait::of(suspect.failing);
    const std::optional<Trait> clue = Trait::clue_of(suspect.failing);
    const auto twin = std::ranges::find_if(candidates, [&](const Candidate& other) {
      return other.cause.traits[0] == trait || (clue && Trait::clue_of(other.failing) == clue);
    });
    FoundCause* cause = twin != candidates.end() ? &twin->cause : index_.presumed_for(trait);
    if (cause == nullptr && clue) cause = index_.with(*clue);
    if (cause == nullptr) {
      candidates.push_back({.failing = std::move(suspect.failing),
                            .others_pass = suspect.others_pass,
                            .cause = {.traits = {trait}, .family = suspect.family}});
      cause = &candidates.back().cause;
    }
    if (clue && std::ranges::count(cause->traits, trait) == 0 && trait.is_evident())
      cause->traits.push_back(trait);
    // The refuted access of an unsafe kernel may change as it shrinks.
    if (trait.is_evident() && before[at] != trait) cause->traits.push_back(before[at]);
    cause->programs.push_back(suspect.number);
  }
  change_programs(candidates, [&](std::span<FailingProgram> programs) {
    shrink(programs, ShrinkStep::inputs, session_, {deadline, tries_at_inputs});
  });
  return candidates;
}

void Triage::confirm(std::vector<Candidate> candidates) {
  std::vector<std::pair<Test, const Toolchain*>> cases;
  for (Candidate& each : candidates) {
    each.cause.message = without_location(each.failing.finding().message);
    each.cause.toolchain = each.failing.toolchain().name;
    each.cause.source = each.failing.program.source;
    const std::string name = name_for(each.cause.traits[0], each.failing.program.operators);
    each.test = {.case_name = name, .dtype = "float32", .file = session_.folder() / (name + ".py")};
    write_file(each.test.file, case_file_of(each.failing, name, session_));
    cases.emplace_back(each.test, &each.failing.toolchain());
  }
  std::vector<Outcome> outcomes = run_each(cases, session_);

  std::vector<Candidate*> distinct;
  for (size_t at = 0; at < candidates.size(); ++at) {
    Candidate& each = candidates[at];
    each.outcome = std::move(outcomes[at]);
    if (each.failing.signature.in(each.outcome.result) == nullptr) {
      index_.add(std::move(each.cause));
      continue;
    }
    explain(each);
    if (!index_.merge(each.cause)) distinct.push_back(&each);
  }
  session_.begin();
  for_each_number(distinct.size(), session_.plan().jobs, [&](size_t at) {
    Candidate& each = *distinct[at];
    each.repro = write_repro(each.failing, session_.folder() / "repro" / each.test.case_name,
                             each.others_pass, session_, ScriptIn::fork);
  });
  for (Candidate* each : distinct) {
    if (!each->repro.is_confirmed()) {
      index_.add(std::move(each->cause));
    } else if (!index_.merge(each->cause)) {
      publish(*each);
    }
  }
}

void Triage::explain(Candidate& candidate) {
  const FailingProgram& failing = candidate.failing;
  FoundCause& cause = candidate.cause;
  if (failing.depth == Depth::dynamo) cause.stage = "dynamo";
  // A persistent worker makes no trial, and to start a new one for each would hold up all jobs.
  if (failing.depth == Depth::dynamo || session_.plan().persistent || !can_shrink(failing)) return;
  const Explanation explanation =
      session_.explain(candidate.test, failing.toolchain(), *failing.signature.in(candidate.outcome.result));
  cause.stage = explanation.stage.value_or("");
  cause.culprit = explanation.culprit.value_or(Culprit()).name;
  cause.operator_name = explanation.operator_name.value_or("");
}

void Triage::publish(Candidate& candidate) {
  Repro& repro = candidate.repro;
  for (const fs::path& path : {repro.script, repro.cpp, repro.command}) {
    if (!path.empty()) keep_file(path, folders_.scripts);
  }
  candidate.test.file = keep_file(candidate.test.file, folders_.cases);
  Result& result = candidate.outcome.result;
  result.file = candidate.test.file;
  result.line = 1;
  result.rerun = session_.plan().rerun_command(candidate.test, candidate.failing.toolchain());
  candidate.cause.name = candidate.test.case_name;
  // Only now, since what was not confirmed must not claim other failures.
  if (const auto clue = Trait::clue_of(candidate.failing)) {
    candidate.cause.traits.push_back(*clue);
    if (candidate.cause.culprit.empty()) candidate.cause.culprit = candidate.failing.program.clue;
  }
  on_finding_(index_.add(std::move(candidate.cause)), candidate.outcome);
}

}  // namespace assay
