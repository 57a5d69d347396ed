#include "harness/fuzz/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/parallel.hpp"

namespace assay {
namespace {

// The programs that run before their failures are looked into.
constexpr int most_in_a_round = 512;
constexpr int round_for_each_job = 192;
// Features see neither values nor sizes, so one in this many programs is compiled whatever it holds.
constexpr int compiled_anyway = 8;
// For how long past the deadline a further failure is still looked into.
constexpr std::chrono::seconds grace{60};

bool has_refutation(const Outcome& outcome) {
  return std::ranges::any_of(outcome.record.proofs,
                             [](const Proof& proof) { return proof.outcome == ProofOutcome::refuted; });
}

/// Other strides say least, and at a depth without kernels nothing.
void drop_strides(Result& result, Depth depth) {
  const auto is_strides = [](const Finding& finding) { return finding.aspect == Aspect::strides; };
  const bool has_more = std::ranges::any_of(
      result.findings, [&](const Finding& finding) { return is_fault(finding) && !is_strides(finding); });
  if (has_more || depth < Depth::kernels) std::erase_if(result.findings, is_strides);
}

}  // namespace

struct Search::Entry {
  int number = 0;
  DrawnProgram drawn;
  bool is_new = false;
  Depth depth = Depth::all;
  std::vector<Outcome> outcomes;  ///< on each toolchain
  double seconds = 0;

  bool is_valid() const { return !outcomes[0].result.failures.contains(Kind::case_error); }

  std::optional<Suspect> suspect() const {
    // A plain toolchain's fault is the easiest to confirm.
    const Outcome& failed = *std::ranges::max_element(outcomes, {}, [](const Outcome& outcome) {
      return std::pair(fault_in(outcome.result) != nullptr, outcome.toolchain->is_plain());
    });
    const Finding* finding = fault_in(failed.result);
    if (finding == nullptr || !is_valid()) return std::nullopt;
    const bool others_pass = std::ranges::any_of(outcomes, [](const Outcome& other) {
      return other.result.reached == "ran" && fault_in(other.result) == nullptr;
    });
    return Suspect{
        number, drawn.family, {drawn.program, failed, FailureSignature::of(*finding), depth}, others_pass};
  }

  Json describe() const {
    Json failures = Json::object();
    for (const auto& [toolchain, result, record] : outcomes) {
      const auto invalid = std::ranges::find(result.findings, Kind::case_error, &Finding::kind);
      if (const Finding* finding = invalid == result.findings.end() ? gravest_finding(result) : &*invalid)
        failures[toolchain->name] = fmt::format("{}: {}", name_of(finding->kind), finding->message);
    }
    return {{"number", number},
            {"family", drawn.family},
            {"new", is_new},
            {"depth", depth},
            {"seconds", seconds},
            {"source", drawn.program.source},
            {"operators", drawn.program.operators},
            {"settings", drawn.program.settings},
            {"failures", failures}};
  }
};

Search::Search(FuzzSession& session, SearchOptions options, Corpus& corpus, Triage& triage,
               std::function<void(const Json&)> log)
    : session_(session),
      options_(std::move(options)),
      corpus_(corpus),
      triage_(triage),
      log_(std::move(log)) {
  if (corpus.seed != session.plan().seed) corpus.next_program = 0;
  corpus.seed = session.plan().seed;
}

void Search::run(const std::function<void()>& on_progress) {
  const auto start = Clock::now();
  const int jobs = session_.plan().jobs;
  do {
    // As many as fit into the time left, with their triage. At first, guess.
    const double each =
        tally_.programs == 0 ? 2.0 / jobs : Duration(Clock::now() - start).count() / tally_.programs;
    const double fitting = Duration(options_.deadline - Clock::now()).count() / each;
    // It grows until the guess is a measurement.
    const int most =
        std::min({most_in_a_round, round_for_each_job * jobs, std::max(tally_.programs, 32 * jobs)});
    int count = static_cast<int>(std::min<double>(std::max(fitting, 4.0 * jobs), most));
    if (options_.programs > 0) count = std::min(count, options_.programs - tally_.programs);
    std::vector<Suspect> suspects = try_programs(count);
    tally_.failed += static_cast<int>(suspects.size());
    on_progress();
    triage_.take(std::move(suspects), options_.deadline + grace);
    on_progress();
    session_.clear();
  } while (Clock::now() < options_.deadline && tally_.programs != options_.programs);
}

size_t Search::reached(std::string_view group) const {
  return std::ranges::count_if(reached_, [&](const std::string& item) { return item.starts_with(group); });
}

std::vector<Search::Entry> Search::draw(int count) {
  const int jobs = std::min(session_.plan().jobs, count);
  std::vector<std::vector<int>> shares(jobs);
  for (int at = 0; at < count; ++at) shares[at * jobs / count].push_back(corpus_.next_program++);
  std::vector<std::vector<Entry>> parts(jobs);
  session_.begin();
  for_each_number(jobs, jobs, [&](size_t at) { parts[at] = draw_in_fork(shares[at]); });
  std::vector<Entry> entries;
  for (std::vector<Entry>& part : parts) std::ranges::move(part, std::back_inserter(entries));
  return entries;
}

std::vector<Search::Entry> Search::draw_in_fork(const std::vector<int>& numbers) {
  std::vector<Entry> entries;
  if (const auto drawn =
          session_.ask(request::DrawPrograms{corpus_.seed, numbers, options_.families, options_.parents})) {
    for (size_t at = 0; at < numbers.size(); ++at) entries.push_back({numbers[at], drawn->at(at)});
  } else if (numbers.size() > 1) {
    // One of them has killed eager.
    const auto middle = numbers.begin() + std::ssize(numbers) / 2;
    entries = draw_in_fork({numbers.begin(), middle});
    std::ranges::move(draw_in_fork({middle, numbers.end()}), std::back_inserter(entries));
  }
  return entries;
}

void Search::run_entries(const std::vector<Entry*>& entries) {
  std::vector<Test> tests;
  tests.reserve(entries.size());
  for (const Entry* entry : entries)
    tests.push_back(FuzzSession::test_of(entry->drawn.program, entry->depth));
  auto outcomes = session_.run(tests, all_toolchains(session_.plan()));
  for (size_t at = 0; at < entries.size(); ++at) {
    Entry& entry = *entries[at];
    entry.outcomes = std::move(outcomes[at]);
    for (auto& [toolchain, result, record] : entry.outcomes) {
      drop_strides(result, entry.depth);
      entry.seconds += record.seconds.total();
      for (const auto& [group, name] : record.exercised) reached_.insert(fmt::format("{} {}", group, name));
      for (const EmittedKernel& kernel : record.kernels) {
        for (const std::string& pattern : patterns_in(kernel.source)) reached_.insert("patterns " + pattern);
      }
    }
  }
}

std::vector<Suspect> Search::try_programs(int count) {
  std::vector<Entry> entries = draw(count);
  std::vector<Entry*> due;
  for (Entry& entry : entries) {
    const Words& features = entry.drawn.features;
    for (const std::string& feature : features)
      entry.is_new = corpus_.features.insert(feature).second || entry.is_new;
    if (!entry.is_new && (features.empty() || entry.number % compiled_anyway != 0))
      entry.depth = entry.drawn.screen;
    due.push_back(&entry);
  }
  run_entries(due);
  // A refutation counts once the real kernel shows it.
  std::erase_if(due, [](const Entry* entry) {
    return entry->depth != Depth::code || std::ranges::none_of(entry->outcomes, has_refutation);
  });
  for (Entry* entry : due) entry->depth = Depth::all;
  run_entries(due);

  tally_.programs += count;
  tally_.invalid += count - static_cast<int>(std::ranges::count_if(entries, &Entry::is_valid));
  std::vector<Suspect> suspects;
  for (const Entry& entry : entries) {
    log_(entry.describe());
    tally_.compiled += entry.depth == Depth::all ? 1 : 0;
    std::optional<Suspect> suspect = entry.suspect();
    // One that stopped short of its kernels is no evidence that they are right.
    if (suspect || entry.depth == Depth::all || entry.drawn.features.empty())
      triage_.note(entry.drawn.program, suspect.has_value());
    if (suspect) suspects.push_back(std::move(*suspect));
  }
  return suspects;
}

}  // namespace assay
