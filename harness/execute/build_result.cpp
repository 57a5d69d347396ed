#include "harness/execute/build_result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/check/analysis.hpp"

namespace assay {
namespace {

constexpr size_t most_detail = 16000;

/// Turns a compiler's "SYMBOL:LINE" into the place in the graph that holds the kernel.
std::string point_into_graphs(std::string text, const TestRecord& record) {
  // Linkers and sanitizers put the folder that the compiler ran in, long gone, before the name.
  static const RE2 folder(
      R"((?m)(^|\s)\.?/(?:\S*|[^\n:]*/assay-scratch/\S*)/(assay_[0-9a-f]{32}(?:_entry)?:))");
  RE2::GlobalReplace(&text, folder, R"(\1\2)");
  for (const EmittedKernel& kernel : record.kernels) {
    if (!kernel.built || kernel.only_headers) continue;
    for (size_t index = 0; index < record.graphs.size(); ++index) {
      const std::string_view graph = record.graphs[index];
      const size_t start = graph.find(kernel.source);
      if (start == std::string_view::npos) continue;
      const auto lines_before = std::ranges::count(graph.substr(0, start), '\n');
      const std::string mark = kernel.built->symbol + ":";
      for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
        char* end = nullptr;
        const char* digits = text.c_str() + at + mark.size();
        const bool numbered = *digits >= '0' && *digits <= '9';
        const std::string line = numbered ? std::to_string(lines_before + std::strtol(digits, &end, 10)) : "";
        text.replace(at, mark.size() + (numbered ? end - digits : 0),
                     fmt::format("{}:{}", graph_file(index), line));
      }
    }
    text = replace_all(std::move(text), kernel.built->symbol + "_code", "kernel");
  }
  return text;
}

std::string headline(const Built& built) {
  if (!built.message.empty()) return built.message;
  static const RE2 error(R"(error: ([^\n]*))");
  std::string text;
  return RE2::PartialMatch(built.output, error, &text) ? text : std::string(first_line(built.output));
}

void locate(Finding& finding, const TestRecord& record) {
  finding.message = point_into_graphs(std::move(finding.message), record);
  finding.detail = point_into_graphs(std::move(finding.detail), record).substr(0, most_detail);
  static const RE2 error(R"((graph\d+\.py):(\d+)[:\d]* (?:fatal |runtime )?error)");
  static const RE2 mention(R"((graph\d+\.py):(\d+))");
  if (!RE2::PartialMatch(finding.detail, error, &finding.file, &finding.line)) {
    RE2::PartialMatch(finding.detail, mention, &finding.file, &finding.line);
  }
}

std::string how_far(const TestRecord& record, const Kinds& failures) {
  if (record.graphs.empty() && record.kernels.empty()) return record.sizes.empty() ? "" : "ran";
  if (failures.contains(Kind::compile_error)) return "emitted";
  if (failures.contains(Kind::link_error)) return "compiled";
  for (const EmittedKernel& kernel : record.kernels) {
    if (kernel.built && !kernel.built->failure && !kernel.built->is_runnable()) return kernel.built->reach;
  }
  return record.ran_kernel || !record.sizes.empty() ? "ran" : "emitted";
}

/// What graphs without a kernel do instead, which is the reason that a table wants.
std::string instead_of_kernels(const Words& graphs) {
  static const RE2 call(R"((?m)^ +(?:\w+ = )?(?:torch\.ops\.(\w+\.\w+)|extern_kernels\.(\w+))[\w.]*\()");
  std::set<std::string> names;
  for (const std::string& graph : graphs) {
    re2::StringPiece rest(graph);
    for (std::string fallback, library; RE2::FindAndConsume(&rest, call, &fallback, &library);)
      names.insert(fallback.empty() ? "aten." + library : fallback);
  }
  return names.empty() ? "" : fmt::format("; it calls {}", fmt::join(names, ", "));
}

/// Checks graphs of which one must be dynamic. Returns whether PyTorch's own check passes them.
bool check_together(const Words& graphs, std::span<const Analysis> analyses, const std::string& size,
                    Result& result) {
  if (auto finding = check_dynamic(analyses)) {
    if (finding->kind == Kind::no_kernel) finding->message += instead_of_kernels(graphs);
    finding->size = size;
    if (std::ranges::count(result.findings, *finding) == 0) result.findings.push_back(std::move(*finding));
  }
  return std::ranges::any_of(analyses, &Analysis::upstream_check);
}

void check_each_call(const TestRecord& record, std::span<const Analysis> analyses, Result& result) {
  for (const event::DynamicCall& call : record.calls) {
    if (call.refused) continue;
    std::vector<Analysis> ran;
    for (const std::string& graph : call.graphs) {
      const auto found = std::ranges::find(record.graphs, graph);
      if (found != record.graphs.end()) ran.push_back(analyses[found - record.graphs.begin()]);
    }
    const bool passes = check_together(call.graphs, ran, call.size, result);
    if (result.upstream_check && !passes) result.upstream_check = false;
  }
}

void check_code(const TestRecord& record, Result& result) {
  std::vector<Analysis> analyses;
  for (size_t index = 0; index < record.graphs.size(); ++index) {
    result.code.push_back(graph_file(index));
    const Analysis& analysis = analyses.emplace_back(analyse(record.graphs[index], result.code.back()));
    result.loops.insert(result.loops.end(), analysis.loops.begin(), analysis.loops.end());
    result.upstream_check = result.upstream_check.value_or(false) || analysis.upstream_check;
  }
  if (!record.calls.empty()) return check_each_call(record, analyses, result);
  // With no graph, only a call that went through shows that there was nothing to emit.
  const bool codegen_is_over = !analyses.empty() || (!record.sizes.empty() && !record.refused);
  if (record.dynamic && codegen_is_over) check_together(record.graphs, analyses, "", result);
}

/// What only a test in a user's program has.
void describe_calls(const TestRecord& record, Result& result) {
  constexpr size_t most_sizes = 100;
  if (record.subject) {
    result.configuration.backend = record.subject->backend;
    result.calls = CallCount{record.calls_made, std::ssize(record.sizes)};
    result.advice = record.advice;
    result.saved_call = record.saved_call.filename();
    std::set<std::string> seen;
    std::erase_if(result.sizes, [&](const std::string& size) {
      return seen.size() == most_sizes || !seen.insert(size).second;
    });
  }
  if (record.ended && record.ended->marked_xfail) result.marked_xfail = result.failures;
}

}  // namespace

std::string graph_file(size_t index) { return fmt::format("graph{}.py", index); }

void build_result(const TestRecord& record, Result& result) {
  result.seconds = record.seconds;
  if (!record.skip_reason.empty() && record.findings.empty()) {
    result.skip_reason = record.skip_reason;
    return;
  }
  for (const EmittedKernel& kernel : record.kernels) {
    if (kernel.built && !kernel.built->gap.empty()) result.skip_reason = kernel.built->gap;
  }
  if (!result.skip_reason.empty()) return;
  result.sizes = record.sizes;
  result.notes = record.notes;
  result.findings = record.findings;
  result.unchecked = record.unchecked;
  result.proofs = record.proofs;
  for (const EmittedKernel& kernel : record.kernels) {
    if (!kernel.built || !kernel.built->failure) continue;
    result.findings.push_back(
        {.kind = *kernel.built->failure, .message = headline(*kernel.built), .detail = kernel.built->output});
  }
  for (Finding& finding : result.findings) locate(finding, record);
  check_code(record, result);
  for (const Finding& finding : result.findings) result.failures.insert(finding.kind);
  result.reached = how_far(record, result.failures);
  const bool got_to_compare = record.stage == Stage::compare || record.kernels.empty();
  if (got_to_compare && result.sizes.empty() && result.failures.empty() && !result.unchecked.empty()) {
    const Unchecked& last = result.unchecked.back();
    result.skip_reason = fmt::format("nothing could be compared: {}, as {}", last.what, last.why);
  }
  describe_calls(record, result);
}

Result combine_attempts(Result first, Result rerun) {
  const std::vector<Kinds> attempts{first.failures, rerun.failures};
  const bool first_explains_more = first.failures.size() > rerun.failures.size();
  Result combined = std::move(first_explains_more ? first : rerun);
  for (const Finding& finding : (first_explains_more ? rerun : first).findings) {
    if (!attempts[first_explains_more ? 0 : 1].contains(finding.kind)) combined.findings.push_back(finding);
  }
  for (const Kinds& kinds : attempts) combined.failures.insert(kinds.begin(), kinds.end());
  combined.attempts = attempts;
  return combined;
}

}  // namespace assay
