#include "harness/execute/test_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/model/result_json.hpp"

namespace assay {
namespace {

struct Stage {
  std::string_view activity;
  bool is_the_cases;
  double Seconds::* seconds;
};

const Stage& stage_named(const std::string& name) {
  static const std::map<std::string, Stage> stages{
      {"load", {"importing the file", true, &Seconds::eager}},
      {"inputs", {"making the inputs", true, &Seconds::eager}},
      {"eager", {"running in eager", true, &Seconds::eager}},
      {"codegen", {"generating code", false, &Seconds::codegen}},
      {"rehearsal", {"generating code", false, &Seconds::codegen}},
      {"compile", {"compiling a kernel with Triton", false, &Seconds::compile}},
      {"run", {"running compiled code", false, &Seconds::run}},
      {"compare", {"checking what compiled code returned", false, &Seconds::run}}};
  return stages.at(name);
}

std::string last_words(std::string_view log) {
  constexpr size_t most = 4000;
  return std::string(trim(log.substr(log.size() - std::min(log.size(), most))));
}

}  // namespace

void TestRecord::absorb(const Json& event) {
  const double now = event["clock"];
  if (clock >= 0) seconds.*stage_named(stage).seconds += now - clock;
  clock = now;

  const std::string type = event["event"];
  if (type == "stage") {
    stage = event["name"];
    size = event["size"];
  } else if (type == "source") {
    source = event["text"];
  } else if (type == "graph") {
    graphs.push_back(event["code"]);
  } else if (type == "kernel") {
    kernels.push_back({event["key"], event["source"], event["argtypes"], event["flags"],
                       event.value("only_headers", false)});
  } else if (type == "finding") {
    add(event.get<Finding>());
  } else if (type == "raised") {
    // An exception while comparing means that the case returned something that cannot be compared.
    const Stage& at = stage_named(stage);
    add({.kind = at.is_the_cases || stage == "compare" ? Kind::case_error : Kind::crash,
         .message = fmt::format("{} while {}", event["message"].get<std::string>(), at.activity),
         .size = size,
         .detail = event["detail"]});
  } else if (type == "note") {
    if (std::ranges::count(notes, event["text"].get<std::string>()) == 0) notes.push_back(event["text"]);
  } else if (type == "compared") {
    sizes.push_back(event["size"]);
    refused = refused || event.value("refused", false);
  } else if (type == "skip") {
    skip_reason = event["reason"];
  } else if (type == "exercised") {
    for (const Json& item : event["items"]) exercised.emplace_back(item[0], item[1]);
  } else if (type == "building") {
    built_by_inductor = true;
  } else if (type == "built") {
    seconds.compile += event["seconds"].get<double>();
  } else if (type == "dynamic") {
    dynamic = true;
  }
}

void TestRecord::record_death(const Death& death, Duration timeout) {
  const Stage& at = stage_named(stage);
  if (death.timed_out) {
    add({.kind = Kind::timeout,
         .message = fmt::format("was still {} after {:g} s (--timeout)", at.activity, timeout.count()),
         .size = size,
         .detail = last_words(log)});
  } else {
    add({.kind = at.is_the_cases      ? Kind::case_error
                 : stage == "compile" ? Kind::compile_error
                                      : Kind::crash,
         .message = fmt::format("the worker {} while {}", death.cause, at.activity),
         .size = size,
         .detail = last_words(log)});
  }
}

void TestRecord::add(Finding finding) {
  if (std::ranges::count(findings, finding) == 0) findings.push_back(std::move(finding));
}

bool TestRecord::is_settled() const {
  return !skip_reason.empty() || std::ranges::any_of(findings, [](const Finding& finding) {
    return !is_about_dynamic_code(finding.kind);
  }) || std::ranges::any_of(kernels, [](const EmittedKernel& kernel) {
    return kernel.built && !kernel.built->is_runnable();
  });
}

}  // namespace assay
