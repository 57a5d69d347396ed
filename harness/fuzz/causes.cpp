#include "harness/fuzz/causes.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

Words sorted_once(const Words& words) {
  const std::set<std::string> once(words.begin(), words.end());
  return {once.begin(), once.end()};
}

Words refuted_access(const FailingProgram& failing) {
  const Finding& finding = failing.finding();
  const auto& graphs = failing.outcome.record.graphs;
  for (size_t at = 0; at < graphs.size(); ++at) {
    if (finding.file != fmt::format("graph{}.py", at)) continue;
    const auto lines = split_lines(graphs[at]);
    if (finding.line < 1 || static_cast<size_t>(finding.line) > lines.size()) break;
    return {access_in(lines[finding.line - 1])};
  }
  return {};
}

}  // namespace

std::set<std::string> patterns_in(std::string_view kernel) {
  static const RE2 index(R"(static_cast<int64_t>\(.*\))");
  static const RE2 particular(
      R"(\b(?:tmp|tmp_acc|in_ptr|out_ptr|in_out_ptr|ks|x)\d\w*|-?\b\d+\.\d[\w+-]*|\b\d+L+\b|\(-?\d+\))");
  std::set<std::string> patterns;
  for (const std::string_view line : split_lines(kernel)) {
    std::string pattern(trim(line));
    if (!pattern.ends_with(';') && !pattern.starts_with("#pragma")) continue;
    RE2::GlobalReplace(&pattern, index, "_");
    RE2::GlobalReplace(&pattern, particular, "_");
    patterns.insert(std::move(pattern));
  }
  return patterns;
}

std::string access_in(std::string_view line) {
  static const RE2 object_and_types(R"(^.*\.|<[^<>]*>)");
  const std::set<std::string> patterns = patterns_in(line);
  std::string access = patterns.empty() ? "" : *patterns.begin();
  RE2::GlobalReplace(&access, object_and_types, "");
  return access;
}

Trait Trait::of(const FailingProgram& failing) {
  Trait trait{failing.signature, {}};
  if (failing.signature.kind == Kind::unsafe) trait.operators = refuted_access(failing);
  if (!trait.is_evident()) trait.operators = sorted_once(failing.program.operators);
  return trait;
}

std::optional<Trait> Trait::clue_of(const FailingProgram& failing) {
  // An error of the compiler's says more by its text.
  const bool has_run = failing.signature.kind == Kind::mismatch || failing.signature.kind == Kind::crash;
  if (!has_run || failing.depth > Depth::graph || failing.program.clue.empty()) return std::nullopt;
  return Trait{{.kind = Kind::mismatch}, {failing.program.clue}};
}

bool Trait::is_evident() const {
  // So many decompositions have strides of their own that these would crowd out all else.
  return signature.kind == Kind::mismatch ? signature.aspect == Aspect::strides : !signature.gist.empty();
}

Corpus Corpus::load(const fs::path& run) {
  const fs::path file = fs::is_directory(run) ? run / "fuzz.json" : run;
  const std::string hint =
      "Name the output folder of an `assay fuzz` of this version, or leave out --corpus.";
  if (!fs::is_regular_file(file)) throw Error(fmt::format("there is no {}", display_path(file)), hint);
  const Json summary = parse_json(read_file(file));
  try {
    Corpus corpus = summary.at("corpus").get<Corpus>();
    const bool is_whole =
        std::ranges::none_of(corpus.causes, [](const FoundCause& each) { return each.traits.empty(); });
    for (FoundCause& cause : corpus.causes) cause.is_known = true;
    if (is_whole && corpus.next_program >= 0) return corpus;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // However it is broken, the fix is the same.
  }
  throw Error(fmt::format("{} holds no corpus that can be read", display_path(file)), hint);
}

void CauseIndex::note(const Words& operators, bool failed) {
  history_.emplace_back(sorted_once(operators), failed);
}

FoundCause* CauseIndex::with(const Trait& trait) {
  const auto found = std::ranges::find_if(
      causes_, [&](const FoundCause& cause) { return std::ranges::count(cause.traits, trait) > 0; });
  return found == causes_.end() ? nullptr : &*found;
}

FoundCause* CauseIndex::presumed_for(const Trait& trait) {
  if (FoundCause* same = with(trait); same != nullptr || trait.is_evident()) return same;
  for (FoundCause& cause : causes_) {
    for (const Trait& known : cause.traits) {
      if (known.signature == trait.signature && std::ranges::includes(trait.operators, known.operators) &&
          often_fail(known.operators))
        return &cause;
    }
  }
  return nullptr;
}

bool CauseIndex::merge(const FoundCause& cause) {
  const FailureSignature& signature = cause.traits.at(0).signature;
  const bool is_error = cause.traits[0].is_evident() && signature.kind != Kind::unsafe;
  // A pass rewrites many operators alike, while a culprit such as fusion holds many bugs.
  const bool is_pass = cause.stage == "pass";
  // Any operator can precede a view that is dropped, and `explain` has no switch for that.
  const bool is_lost_view = cause.stage.empty() && signature.aspect == Aspect::aliasing;
  const bool is_named = !cause.culprit.empty() && (is_pass || !cause.operator_name.empty());
  if (is_error || !(is_named || is_lost_view)) return false;
  const auto found = std::ranges::find_if(causes_, [&](const FoundCause& other) {
    if (other.name.empty() || other.stage != cause.stage || other.culprit != cause.culprit) return false;
    const FailureSignature& theirs = other.traits.at(0).signature;
    return is_pass ? theirs.kind == signature.kind
                   : theirs == signature && (is_lost_view || other.operator_name == cause.operator_name);
  });
  if (found == causes_.end()) return false;
  found->traits.insert(found->traits.end(), cause.traits.begin(), cause.traits.end());
  found->programs.insert(found->programs.end(), cause.programs.begin(), cause.programs.end());
  return true;
}

bool CauseIndex::often_fail(const Words& operators) const {
  size_t holders = 0;
  size_t failures = 0;
  for (const auto& [held, failed] : history_) {
    if (!std::ranges::includes(held, operators)) continue;
    ++holders;
    failures += failed ? 1 : 0;
  }
  constexpr size_t one_in = 4;
  return failures * one_in >= holders;
}

}  // namespace assay
