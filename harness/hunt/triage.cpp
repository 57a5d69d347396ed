#include "harness/hunt/triage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/hash.hpp"
#include "harness/model/message.hpp"

namespace assay {
namespace {

/// An error's text tells its cause, and a wrong value's does not.
bool speaks_for_itself(const Symptom& symptom) {
  return symptom.kind != Kind::mismatch && !symptom.gist.empty();
}

std::string key_of(const Symptom& symptom, const Sketch& sketch) {
  std::string key = fmt::format("{} {}", name_of(symptom.kind), symptom.gist);
  if (speaks_for_itself(symptom)) return key;
  return fmt::format("{} {}", key,
                     fmt::join(std::set(sketch.operators.begin(), sketch.operators.end()), " "));
}

/// "amin_mismatch_3f2a": the same for a cause in every run, so that findings can gather in one folder.
std::string name_for(const FailureGroup& group) {
  constexpr size_t most_operators = 3;
  std::string name;
  for (const std::string& feature :
       std::span(group.operators).last(std::min(group.operators.size(), most_operators)))
    name += feature.substr(0, feature.find('(')) + "_";
  name += fmt::format("{}_{}", name_of(group.symptom.kind), hash_of({group.key}).substr(0, 4));
  static const RE2 between_words("[^A-Za-z0-9]+");
  RE2::GlobalReplace(&name, between_words, "_");
  return name.substr(name.starts_with('_') ? 1 : 0);
}

}  // namespace

Triage::Triage(Workshop& workshop, fs::path out,
               std::function<void(const FailureGroup&, Outcome&)> on_finding)
    : workshop_(workshop), out_(std::move(out)), on_finding_(std::move(on_finding)) {}

bool Triage::take(int number, const Sketch& program, std::span<const Outcome> outcomes) {
  // A plain toolchain's fault is the easiest to confirm.
  const Outcome& failed = *std::ranges::max_element(outcomes, {}, [](const Outcome& outcome) {
    return std::pair(fault_in(outcome.result) != nullptr, outcome.toolchain->is_plain());
  });
  const Finding* finding = fault_in(failed.result);
  if (finding == nullptr) return false;
  const Symptom symptom = Symptom::of(*finding);
  FailureGroup* group = speaks_for_itself(symptom) ? find(key_of(symptom, program)) : nullptr;
  if (group == nullptr) {
    const auto starts =
        workshop_.ask_for_sketches("focus", {{"name", program.name}, {"size", finding->size}});
    auto specimen = first_with(symptom, starts.value_or(std::vector<Sketch>()), *failed.toolchain, workshop_);
    if (!specimen) {
      ++fleeting_;
      return true;
    }
    // Each try at a hang would cost the whole timeout.
    const bool can_shrink = symptom.kind != Kind::timeout;
    group = blame_known(*specimen);
    if (group == nullptr && can_shrink) shrink(*specimen, Stage::operators, workshop_);
    const std::string key = key_of(symptom, specimen->sketch);
    if (group == nullptr) group = find(key);
    if (group == nullptr) {
      group = &groups_.emplace_back(FailureGroup{key, symptom, specimen->sketch.operators});
      if (can_shrink) shrink(*specimen, Stage::inputs, workshop_);
      confirm(*group, *specimen, std::ranges::any_of(outcomes, [](const Outcome& other) {
        return other.result.reached == "ran" && fault_in(other.result) == nullptr;
      }));
    }
  }
  group->programs.push_back(number);
  return true;
}

FailureGroup* Triage::blame_known(Specimen& specimen) {
  for (FailureGroup& group : groups_) {
    const bool holds_all = std::ranges::all_of(group.operators, [&](const std::string& feature) {
      return std::ranges::count(specimen.sketch.operators, feature) > 0;
    });
    if (group.symptom != specimen.symptom || !holds_all) continue;
    const auto rest = workshop_.ask_for_sketches(
        "without", {{"name", specimen.sketch.name}, {"features", group.operators}});
    auto other =
        first_with(specimen.symptom, rest.value_or(std::vector<Sketch>()), specimen.toolchain(), workshop_);
    if (!other) return &group;
    specimen = std::move(*other);
  }
  return nullptr;
}

FailureGroup* Triage::find(const std::string& key) {
  const auto found = std::ranges::find(groups_, key, &FailureGroup::key);
  return found == groups_.end() ? nullptr : &*found;
}

void Triage::confirm(FailureGroup& group, const Specimen& specimen, bool others_pass) {
  group.message = without_location(specimen.finding().message);
  group.toolchain = specimen.toolchain().name;
  group.source = specimen.sketch.source;
  const std::string name = name_for(group);
  // Nothing lands in OUT until it is confirmed.
  const fs::path file = workshop_.folder() / (name + ".py");
  write_file(file, case_file_of(specimen, name, workshop_));
  Outcome outcome =
      workshop_.run({.case_name = name, .dtype = "float32", .file = file}, specimen.toolchain());
  if (specimen.symptom.in(outcome.result) == nullptr) return;
  Repro repro = write_repro(specimen, workshop_.folder() / "repro" / name, others_pass, workshop_);
  if (!repro.is_confirmed()) return;

  const auto keep = [&](const fs::path& path, const char* folder) {
    fs::path kept = out_ / folder / path.filename();
    replace_file(kept, read_file(path));
    fs::permissions(kept, fs::status(path).permissions());
    return kept;
  };
  for (fs::path* path : {&repro.script, &repro.cpp, &repro.command}) {
    if (!path->empty()) *path = keep(*path, "repro");
  }
  const Test test{.case_name = name, .dtype = "float32", .file = keep(file, "findings")};
  outcome.result.file = test.file;
  outcome.result.line = 1;
  outcome.result.rerun = workshop_.plan().rerun_command(test, specimen.toolchain());
  group.name = name;
  group.repro = std::move(repro);
  on_finding_(group, outcome);
}

}  // namespace assay
