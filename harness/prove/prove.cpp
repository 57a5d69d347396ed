#include "harness/prove/prove.hpp"

#include <algorithm>

#include "harness/prove/properties.hpp"
#include "harness/prove/readers.hpp"

namespace assay {
namespace prove {
namespace {

std::vector<Property> properties_of(const GraphModel::Kernel& kernel) {
  if (kernel.is_triton) return {Property::bounds, Property::overflow};
  return {Property::bounds, Property::coverage, Property::race, Property::overflow};
}

/// The calls with their arguments at the refutation's sizes, or null if any of that is not known.
Json experiment_for(const GraphModel& model, const Judgement& judgement) {
  if (judgement.calls.empty() || (judgement.loop && judgement.loop->header.empty())) return {};
  int64_t budget = 0;
  Sample sample(model, judgement.sizes, judgement.fill, budget);
  // No guard says which values such a size can really take.
  for (const Symbol& symbol : model.symbols) {
    if (!symbol.example) sample.set(symbol.atom, std::nullopt);
  }
  bool is_known = true;
  const auto value_of = [&](const Polynomial& term) {
    const auto value = sample.value(term);
    is_known = is_known && value && Range::of_type(60, false).holds({*value, *value});
    return is_known ? static_cast<int64_t>(*value) : 0;
  };
  std::vector<int> storages;
  Json buffers = Json::array();
  Json calls = Json::array();
  for (const Call* call : judgement.calls) {
    Json arguments = Json::array();
    for (const auto& [view, scalar, element_bytes] : call->arguments) {
      if (!view || element_bytes == 0) {
        arguments.push_back({{"value", value_of(scalar)}});
        continue;
      }
      const auto& layout = model.storages[view->storage].layout;
      if (!layout) return {};
      if (std::ranges::count(storages, view->storage) == 0) {
        storages.push_back(view->storage);
        buffers.push_back({{"elements", std::max<int64_t>(value_of(layout->extent()), 0)},
                           {"element_bytes", element_bytes}});
      }
      arguments.push_back({{"buffer", std::ranges::find(storages, view->storage) - storages.begin()},
                           {"value", value_of(view->offset)}});
    }
    if (call->is_triton || call->is_conditional || call->argument_types.size() != arguments.size()) return {};
    calls.push_back({{"source", "\n" + std::string(call->source)},
                     {"types", call->argument_types},
                     {"arguments", arguments}});
  }
  const auto accused = std::ranges::find(storages, judgement.storage);
  Json experiment{{"calls", calls},
                  {"buffers", buffers},
                  {"buffer", accused - storages.begin()},
                  {"element", value_of(judgement.element)},
                  {"fill", value_of(judgement.fill)}};
  if (judgement.loop) {
    const std::string_view source = judgement.calls[0]->source;
    const std::string_view header = judgement.loop->header;
    experiment["backwards"] = "\n" + std::string(source).replace(header.data() - source.data(), header.size(),
                                                                 judgement.loop->reversed);
  }
  return is_known && accused != storages.end() ? experiment : Json();
}

/// Turns judgements into proofs, with the lines of the text that was given.
class Reporter {
 public:
  Reporter(const GraphModel& model, const Graph& graph, const std::function<void(const ProofReport&)>& report)
      : model_(model), graph_(graph), report_(report) {}

  void say(const GraphModel::Kernel& kernel, Property property, const Judgement& judgement) const {
    const size_t line =
        std::clamp<size_t>(judgement.line > 0 ? judgement.line : kernel.line, 1, graph_.lines.size());
    ProofReport report{{.kernel = kernel.name,
                        .property = property,
                        .outcome = judgement.outcome,
                        .reason = judgement.reason,
                        .line = graph_.lines[line - 1]},
                       {}};
    Proof& proof = report.proof;
    if (judgement.outcome == ProofOutcome::proved)
      proof.assumptions.assign(judgement.assumptions.begin(), judgement.assumptions.end());
    if (judgement.outcome == ProofOutcome::refuted) {
      for (size_t i = 0; i < judgement.sizes.size(); ++i)
        proof.sizes[model_.symbols[i].name] = static_cast<int64_t>(judgement.sizes[i]);
      if (judgement.storage >= 0) proof.buffer = model_.storages[judgement.storage].name;
      report.experiment = experiment_for(model_, judgement);
    }
    report_(report);
  }

  void say_of_all(const Judgement& judgement) const {
    for (const GraphModel::Kernel& kernel : model_.kernels) {
      for (const Property property : properties_of(kernel)) say(kernel, property, judgement);
    }
  }

 private:
  const GraphModel& model_;
  const Graph& graph_;
  const std::function<void(const ProofReport&)>& report_;
};

/// The worst of what `judge` says of the kernel's calls.
Judgement judge_calls(const GraphModel& model, const GraphModel::Kernel& kernel,
                      const std::function<Judgement(size_t)>& judge) {
  std::optional<Judgement> worst;
  for (size_t i = 0; i < model.calls.size(); ++i) {
    const Call& call = model.calls[i];
    if (call.kernel != kernel.name) continue;
    Judgement judgement;
    try {
      judgement =
          call.unmodelled ? Judgement::unknown(call.unmodelled->what(), call.unmodelled->line) : judge(i);
    } catch (const Unmodelled& unmodelled) {
      judgement = Judgement::unknown(unmodelled.what(), unmodelled.line);
    }
    if (worst) judgement.assumptions.merge(worst->assumptions);
    if (!worst || judgement.outcome >= worst->outcome) worst = std::move(judgement);
    if (worst->outcome == ProofOutcome::refuted) break;
  }
  return worst.value_or(Judgement::unknown("a kernel that no Python wrapper calls", 0));
}

void prove_one(const Graph& graph, std::string_view facts,
               const std::function<void(const ProofReport&)>& report) {
  const std::vector<Unit> units = parse_units(graph.text);
  GraphModel model;
  const Reporter reporter(model, graph, report);
  try {
    read_graph(units, facts, model);
  } catch (const Unmodelled& unmodelled) {
    return reporter.say_of_all(Judgement::unknown(unmodelled.what(), 0));
  }
  reporter.say_of_all(Judgement::unknown("the prover's early end", 0));
  Solver solver(model.terms);
  std::optional<std::vector<Judgement>> coverage;
  for (const GraphModel::Kernel& kernel : model.kernels) {
    bool is_in_bounds = false;
    for (const Property property : properties_of(kernel)) {
      const Judgement judgement = judge_calls(model, kernel, [&](size_t index) {
        const Call& call = model.calls[index];
        if (property == Property::bounds) return judge_bounds(model, solver, call);
        if (property == Property::race) return judge_races(model, solver, call);
        if (property == Property::overflow) return judge_overflow(model, solver, call, is_in_bounds);
        if (!coverage) coverage = judge_coverage(model);
        return (*coverage)[index];
      });
      if (property == Property::bounds) is_in_bounds = judgement.outcome == ProofOutcome::proved;
      reporter.say(kernel, property, judgement);
    }
  }
}

}  // namespace
}  // namespace prove

void prove_graph(std::string_view code, std::string_view facts,
                 const std::function<void(const ProofReport&)>& report) {
  const std::vector<Graph> graphs = split_graphs(code, "the graph");
  if (!graphs.empty()) prove::prove_one(graphs[0], facts, report);
}

std::vector<ProofReport> prove_graph(std::string_view code, std::string_view facts) {
  std::vector<ProofReport> reports;
  std::map<std::pair<std::string, Property>, size_t> places;
  prove_graph(code, facts, [&](const ProofReport& report) {
    const auto [place, is_new] =
        places.try_emplace({report.proof.kernel, report.proof.property}, reports.size());
    (is_new ? reports.emplace_back() : reports[place->second]) = report;
  });
  return reports;
}

}  // namespace assay
