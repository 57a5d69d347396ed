#include "harness/explain/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/text.hpp"
#include "harness/model/message.hpp"

namespace assay {
namespace {

/// A block of code that nothing in `text` can end.
std::string fenced(std::string_view text, std::string_view language = "") {
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{}{}\n{}{}{}\n", fence, language, printable(text), text.ends_with('\n') ? "" : "\n",
                     fence);
}

std::string values_of(const Finding& finding) {
  std::string text = fmt::format("{}: {}\n", name_of(finding.kind), without_location(finding.message));
  if (!finding.mismatch) return text;
  for (const Difference& element : finding.mismatch->worst) {
    text += fmt::format("{} at [{}]: eager {}, compiled {}\n", finding.mismatch->tensor,
                        fmt::join(element.index, ", "), element.expected, element.actual);
  }
  return text;
}

std::string versions_of(const Answer& answer) {
  const Configuration& under = answer.result.configuration;
  std::string text = fmt::format("PyTorch {}\nPython {}\n", answer.versions.torch, answer.versions.python);
  for (const ToolchainInfo& toolchain : answer.versions.toolchains) {
    if (toolchain.name == under.toolchain) text += toolchain.version + "\n";
  }
  return text + fmt::format("{}{} on {}, {} wrapper\n", under.device,
                            under.isa.empty() ? "" : " with " + under.isa, fmt::join(under.platforms, ", "),
                            name_of(under.wrapper));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> facts_of(const Explanation& explanation) {
  std::vector<std::pair<std::string, std::string>> facts;
  if (explanation.stage) facts.emplace_back("Stage", *explanation.stage);
  if (const auto& culprit = explanation.culprit) {
    facts.emplace_back("Cause", culprit->file.empty() ? culprit->name
                                                      : fmt::format("{}, at {}:{}", culprit->name,
                                                                    culprit->file, culprit->line));
  }
  if (explanation.operator_name) facts.emplace_back("Operator", *explanation.operator_name);
  if (explanation.kernel) facts.emplace_back("Kernel", *explanation.kernel);
  if (!explanation.difference.empty()) facts.emplace_back("Values", explanation.difference);
  if (const auto& source = explanation.source) {
    facts.emplace_back(
        "Line", fmt::format("{}{}:{}, in {}{}\n  {}", explanation.backward ? "the gradient of " : "",
                            source->file, source->line, source->function,
                            source->module.empty() ? "" : " of the module " + source->module, source->text));
  }
  if (explanation.workaround) facts.emplace_back("Workaround", *explanation.workaround);
  if (!explanation.unknown.empty())
    facts.emplace_back("Not known", fmt::format("{}", fmt::join(explanation.unknown, "\n")));
  return facts;
}

std::string error_table(const Explanation& explanation) {
  if (explanation.errors.empty()) return "";
  std::string text =
      "compiled     eager  after kernel (the largest error against float64, over the largest value)\n";
  for (const KernelError& error : explanation.errors)
    text += fmt::format("{:8.1e}  {:8.1e}  {}\n", error.compiled, error.eager, error.kernel);
  return text;
}

std::string bug_report(const Answer& answer) {
  const Explanation& explanation = answer.explanation;
  std::string facts = explanation.summary + "\n\n";
  for (const auto& [label, fact] : facts_of(explanation)) facts += fmt::format("{}: {}\n", label, fact);
  std::string text =
      "### Describe the bug\n\n`torch.compile` does not do what eager does.\n\n" + fenced(facts);
  text += "\n### Values\n\n" + fenced(values_of(answer.finding));
  if (!explanation.errors.empty()) text += "\n" + fenced(error_table(explanation));
  if (!answer.script.empty()) text += "\n### To reproduce\n\n" + fenced(answer.script, "python");
  text += "\n### What was tried\n\n" + fenced(fmt::format("{}", fmt::join(explanation.trials, "\n")));
  return text + "\n### Versions\n\n" + fenced(versions_of(answer));
}

Json json_of(const Answer& answer) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json{{"case", answer.result.case_name},
            {"dtype", answer.result.configuration.dtype},
            {"device", answer.result.configuration.device},
            {"toolchain", answer.result.configuration.toolchain}};
  const Json found = answer.explanation;
  for (const auto& [name, value] : found.items())
    json[name == "operator_name" ? "operator" : name] = value.is_string() ? or_null(value) : value;
  json["script"] = or_null(answer.script);
  json["script_path"] = or_null(answer.script_path);
  json["report"] = bug_report(answer);
  json["report_path"] = or_null(answer.report_path);
  return json;
}

}  // namespace assay
