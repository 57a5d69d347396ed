#include "harness/fuzz/triage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/hash.hpp"
#include "harness/base/terminal.hpp"
#include "harness/model/message.hpp"

namespace assay {
namespace {

/// An error's text tells its cause, and a wrong value's does not.
bool speaks_for_itself(const FailureSignature& signature) {
  return signature.kind != Kind::mismatch && !signature.gist.empty();
}

std::string key_of(const FailureSignature& signature, const StoredProgram& program) {
  std::string key = fmt::format("{} {}", name_of(signature.kind), signature.gist);
  if (signature.aspect && signature.aspect != Aspect::values) key += name_of(*signature.aspect);
  if (speaks_for_itself(signature)) return key;
  return fmt::format("{} {}", key,
                     fmt::join(std::set(program.operators.begin(), program.operators.end()), " "));
}

/// "amin_mismatch_3f2a": the same for a cause in every run, so that findings can gather in one folder.
std::string name_for(const FailureGroup& group) {
  constexpr size_t most_operators = 3;
  std::string name;
  for (const std::string& feature :
       std::span(group.operators).last(std::min(group.operators.size(), most_operators)))
    name += feature.substr(0, feature.find('(')) + "_";
  name += fmt::format("{}_{}", name_of(group.signature.kind), hash_of({group.key}).substr(0, 4));
  static const RE2 between_words("[^A-Za-z0-9]+");
  RE2::GlobalReplace(&name, between_words, "_");
  return name.substr(name.starts_with('_') ? 1 : 0);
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

Triage::Triage(FuzzSession& session, FindingFolders folders,
               std::function<void(const FailureGroup&, Outcome&)> on_finding)
    : session_(session), folders_(std::move(folders)), on_finding_(std::move(on_finding)) {}

bool Triage::take(int number, const StoredProgram& program, std::span<const Outcome> outcomes) {
  // A plain toolchain's fault is the easiest to confirm.
  const Outcome& failed = *std::ranges::max_element(outcomes, {}, [](const Outcome& outcome) {
    return std::pair(fault_in(outcome.result) != nullptr, outcome.toolchain->is_plain());
  });
  const Finding* finding = fault_in(failed.result);
  if (finding == nullptr) return false;
  const FailureSignature signature = FailureSignature::of(*finding);
  FailureGroup* group = speaks_for_itself(signature) ? find(key_of(signature, program)) : nullptr;
  if (group == nullptr) {
    const auto starts = session_.ask(request::FocusProgram{program.name, finding->size});
    auto failing =
        first_with(signature, starts.value_or(std::vector<StoredProgram>()), *failed.toolchain, session_);
    if (!failing) {
      ++fleeting_;
      return true;
    }
    // Each try at a hang would cost the whole timeout.
    const bool can_shrink = signature.kind != Kind::timeout;
    group = blame_known(*failing);
    if (group == nullptr && can_shrink) shrink(*failing, ShrinkStep::operators, session_);
    const std::string key = key_of(signature, failing->program);
    if (group == nullptr) group = find(key);
    if (group == nullptr) {
      group = &groups_.emplace_back(FailureGroup{key, signature, failing->program.operators});
      if (can_shrink) shrink(*failing, ShrinkStep::inputs, session_);
      confirm(*group, *failing, std::ranges::any_of(outcomes, [](const Outcome& other) {
        return other.result.reached == "ran" && fault_in(other.result) == nullptr;
      }));
    }
  }
  group->programs.push_back(number);
  return true;
}

FailureGroup* Triage::blame_known(FailingProgram& failing) {
  for (FailureGroup& group : groups_) {
    const bool holds_all = std::ranges::all_of(group.operators, [&](const std::string& feature) {
      return std::ranges::count(failing.program.operators, feature) > 0;
    });
    if (group.signature != failing.signature || !holds_all) continue;
    const auto rest = session_.ask(request::RemoveOperators{failing.program.name, group.operators});
    auto other = first_with(failing.signature, rest.value_or(std::vector<StoredProgram>()),
                            failing.toolchain(), session_);
    if (!other) return &group;
    failing = std::move(*other);
  }
  return nullptr;
}

FailureGroup* Triage::find(const std::string& key) {
  const auto found = std::ranges::find(groups_, key, &FailureGroup::key);
  return found == groups_.end() ? nullptr : &*found;
}

void Triage::confirm(FailureGroup& group, const FailingProgram& failing, bool others_pass) {
  group.message = without_location(failing.finding().message);
  group.toolchain = failing.toolchain().name;
  group.source = failing.program.source;
  const std::string name = name_for(group);
  // Nothing lands in OUT until it is confirmed.
  const fs::path file = session_.folder() / (name + ".py");
  write_file(file, case_file_of(failing, name, session_));
  Outcome outcome = session_.run({.case_name = name, .dtype = "float32", .file = file}, failing.toolchain());
  if (failing.signature.in(outcome.result) == nullptr) return;
  Repro repro = write_repro(failing, session_.folder() / "repro" / name, others_pass, session_);
  if (!repro.is_confirmed()) return;

  for (fs::path* path : {&repro.script, &repro.cpp, &repro.command}) {
    if (!path->empty()) *path = keep_file(*path, folders_.scripts);
  }
  const Test test{.case_name = name, .dtype = "float32", .file = keep_file(file, folders_.cases)};
  outcome.result.file = test.file;
  outcome.result.line = 1;
  outcome.result.rerun = session_.plan().rerun_command(test, failing.toolchain());
  group.name = name;
  group.repro = std::move(repro);
  on_finding_(group, outcome);
}

}  // namespace assay
