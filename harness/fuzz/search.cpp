#include "harness/fuzz/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace assay {
namespace {

// The programs that are drawn with the same merits.
constexpr int generation = 64;
// For how long past the deadline a further failure is still looked into.
constexpr std::chrono::seconds grace{60};

std::set<std::string> reached_by(std::span<const Outcome> outcomes) {
  std::set<std::string> reached;
  for (const Outcome& outcome : outcomes) {
    for (const auto& [group, name] : outcome.record.exercised)
      reached.insert(fmt::format("{} {}", group, name));
    for (const EmittedKernel& kernel : outcome.record.kernels) {
      for (const std::string& pattern : patterns_in(kernel.source)) reached.insert("patterns " + pattern);
    }
  }
  return reached;
}

Json describe_program(int number, const StoredProgram& program, std::span<const Outcome> outcomes) {
  Json failures = Json::object();
  for (const Outcome& outcome : outcomes) {
    const auto invalid = std::ranges::find(outcome.result.findings, Kind::case_error, &Finding::kind);
    if (const Finding* finding =
            invalid == outcome.result.findings.end() ? gravest_finding(outcome.result) : &*invalid)
      failures[outcome.toolchain->name] = fmt::format("{}: {}", name_of(finding->kind), finding->message);
  }
  return {{"number", number},
          {"source", program.source},
          {"operators", program.operators},
          {"settings", program.settings},
          {"failures", failures}};
}

}  // namespace

Search::Search(FuzzSession& session, Triage& triage, std::function<void(const Json&)> log)
    : session_(session), triage_(triage), log_(std::move(log)) {}

void Search::run(const SearchLimits& limits, const std::function<void()>& on_progress) {
  const auto start = Clock::now();
  const int jobs = session_.plan().jobs;
  do {
    if (tally_.programs % generation == 0) merits_ = novelty_.merits();
    // As many as fit into the time left, with their triage. At first, guess.
    const double each =
        tally_.programs == 0 ? 3.0 / jobs : Duration(Clock::now() - start).count() / tally_.programs;
    const double fitting = Duration(limits.deadline - Clock::now()).count() / each;
    const int left = generation - tally_.programs % generation;
    int count = static_cast<int>(std::min<double>(std::max(fitting, 2.0 * jobs), left));
    count = std::min(count, std::max(tally_.programs, 8 * jobs));  // Until the guess is a measurement.
    if (limits.programs > 0) count = std::min(count, limits.programs - tally_.programs);
    try_programs(count, limits.deadline + grace, on_progress);
    session_.clear();
  } while (Clock::now() < limits.deadline && tally_.programs != limits.programs);
}

size_t Search::reached(std::string_view group) const {
  return std::ranges::count_if(novelty_.reached(),
                               [&](const std::string& item) { return item.starts_with(group); });
}

std::map<int, StoredProgram> Search::draw(const std::vector<int>& numbers) {
  const auto programs = session_.ask(request::DrawPrograms{session_.plan().seed, numbers, merits_});
  std::map<int, StoredProgram> drawn;
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (programs) {
      drawn[numbers[at]] = programs->at(at);
    } else if (numbers.size() > 1) {
      drawn.merge(draw({numbers[at]}));
    }
  }
  return drawn;
}

void Search::try_programs(int count, Clock::time_point end_of_triage,
                          const std::function<void()>& on_progress) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), tally_.programs);
  const std::map<int, StoredProgram> programs = draw(numbers);
  std::vector<Test> tests;
  tests.reserve(programs.size());
  for (const auto& [number, program] : programs) tests.push_back(FuzzSession::test_of(program.name));
  const auto all_outcomes = session_.run(tests, all_toolchains(session_.plan()));

  const int lost = count - static_cast<int>(programs.size());
  tally_.programs += lost;
  tally_.invalid += lost;
  auto outcomes = all_outcomes.begin();
  for (const auto& [number, program] : programs) {
    ++tally_.programs;
    log_(describe_program(number, program, *outcomes));
    novelty_.record(program.operators, reached_by(*outcomes));
    if (outcomes->front().result.failures.contains(Kind::case_error)) {
      ++tally_.invalid;
    } else if (Clock::now() > end_of_triage) {
      tally_.unexamined +=
          std::ranges::any_of(*outcomes,
                              [](const Outcome& outcome) { return fault_in(outcome.result) != nullptr; })
              ? 1
              : 0;
    } else if (triage_.take(number, program, *outcomes)) {
      ++tally_.failed;
    }
    on_progress();
    ++outcomes;
  }
}

}  // namespace assay
