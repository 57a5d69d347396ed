#include "runner/print/proofs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"

namespace assay {
namespace {

/// A result lists each kernel's proofs together.
std::vector<std::span<const Proof>> by_kernel(std::span<const Proof> proofs) {
  std::vector<std::span<const Proof>> kernels;
  while (!proofs.empty()) {
    const auto is_another = [&](const Proof& proof) {
      return proof.file != proofs[0].file || proof.kernel != proofs[0].kernel;
    };
    kernels.emplace_back(proofs.begin(), std::ranges::find_if(proofs, is_another));
    proofs = proofs.subspan(kernels.back().size());
  }
  return kernels;
}

}  // namespace

std::string tally_proofs(std::span<const Result> results) {
  constexpr std::array names{"proved", "unknown", "refuted but not confirmed", "unsafe"};
  std::array<size_t, names.size()> counts{};
  size_t kernels = 0;
  for (const Result& result : results) {
    for (const auto proofs : by_kernel(result.proofs)) {
      const bool is_unsafe = std::ranges::any_of(proofs, &Proof::confirmed);
      ++counts.at(is_unsafe ? 3 : static_cast<size_t>(std::ranges::max(proofs, {}, &Proof::outcome).outcome));
      ++kernels;
    }
  }
  if (kernels == 0) return "";
  std::string text = fmt::format("Proofs: {} of {} proved", counts[0], count_of(kernels, "kernel"));
  for (size_t i = 1; i < counts.size(); ++i) {
    if (counts.at(i) > 0 || i == 1) text += fmt::format(", {} {}", counts.at(i), names.at(i));
  }
  return text;
}

std::string explain_proofs(const Result& result) {
  std::string text;
  for (const auto proofs : by_kernel(result.proofs)) {
    Words proved;
    std::string rest;
    for (const Proof& proof : proofs) {
      if (proof.outcome == ProofOutcome::proved) {
        proved.push_back(name_of(proof.property));
        for (const std::string& assumption : proof.assumptions)
          rest += fmt::format("  assuming that {}\n", assumption);
        continue;
      }
      rest += fmt::format("  {} {}{}, line {}: {}\n", name_of(proof.property), name_of(proof.outcome),
                          proof.sizes.empty() ? "" : " at " + sizes_of(proof), proof.line, proof.reason);
      if (proof.outcome == ProofOutcome::refuted) {
        rest += fmt::format("    {}confirmed: {}\n", proof.confirmed ? "" : "not ", proof.confirmation);
      }
    }
    text += fmt::format("{}  {}  proved: {}\n{}", proofs[0].file, proofs[0].kernel,
                        proved.empty() ? "nothing" : fmt::format("{}", fmt::join(proved, ", ")), rest);
  }
  return printable(text);
}

}  // namespace assay
