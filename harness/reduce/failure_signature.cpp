#include "harness/reduce/failure_signature.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "harness/model/message.hpp"

namespace assay {
namespace {

std::string gist_of(const Finding& finding) {
  std::string gist;
  static const RE2 sanitizer(R"(([A-Za-z]+Sanitizer: [a-z -]*[a-z]))");
  if (says_little(finding) || finding.kind == Kind::recompiles) return gist;
  // Its subject is the property. The kernel's name changes as a program shrinks.
  if (finding.kind == Kind::unsafe) return finding.subject;
  if (finding.kind == Kind::sanitizer && RE2::PartialMatch(finding.message, sanitizer, &gist)) return gist;
  // Types, shapes and expressions change as a program shrinks, and mostly stand in brackets.
  static const RE2 bracketed(R"(\[.*\]|[({<].*)");
  gist = without_location(finding.message);
  RE2::GlobalReplace(&gist, bracketed, "#");
  // Each form of a program is another module, as in "'program_3.Point' object has no attribute".
  static const RE2 module(R"('\w+\.(\w+' object))");
  RE2::GlobalReplace(&gist, module, R"('\1)");
  constexpr size_t longest = 160;
  return without_particulars(gist).substr(0, longest);
}

}  // namespace

FailureSignature FailureSignature::of(const Finding& finding) {
  return {finding.kind, gist_of(finding), finding.aspect};
}

const Finding* FailureSignature::in(const Result& result) const {
  const auto found = std::ranges::find_if(result.findings, [&](const Finding& finding) {
    const FailureSignature other = of(finding);
    return other.kind == kind && other.gist == gist && (!aspect || other.aspect == aspect);
  });
  return found == result.findings.end() ? nullptr : &*found;
}

const Finding* gravest_finding(const Result& result) {
  for (const Kind kind :
       std::array{Kind::sanitizer, Kind::codegen_error, Kind::compile_error, Kind::link_error, Kind::mismatch,
                  Kind::crash, Kind::unsafe, Kind::timeout, Kind::recompiles}) {
    const auto found = std::ranges::find(result.findings, kind, &Finding::kind);
    if (found != result.findings.end()) return &*found;
  }
  return nullptr;
}

bool is_fault(const Finding& finding) {
  const bool declined =
      finding.kind == Kind::codegen_error && (finding.error == "Unsupported" || finding.error == "UserError");
  return !declined && !is_about_dynamic_code(finding.kind) && finding.kind != Kind::case_error;
}

const Finding* fault_in(const Result& result) {
  const Finding* finding = gravest_finding(result);
  return finding != nullptr && is_fault(*finding) ? finding : nullptr;
}

}  // namespace assay
