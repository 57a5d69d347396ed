#pragma once

#include <optional>
#include <string>

#include "harness/protocol/codec.hpp"

namespace assay {

/// What must stay the same while a program shrinks.
struct FailureSignature {
  Kind kind = Kind::mismatch;
  std::string gist;  ///< the message without its particulars; empty if it says little of the cause
  std::optional<Aspect> aspect;  ///< none stands for any, as in a run of format 1

  static FailureSignature of(const Finding& finding);

  /// The first finding of the result that has this failure signature, or null.
  const Finding* in(const Result& result) const;

  bool operator==(const FailureSignature&) const = default;
  ASSAY_MESSAGE(FailureSignature, kind, gist, aspect)
};

/// The finding that is most worth shrinking, or null. Code that is merely static has none.
const Finding* gravest_finding(const Result& result);

/// Whether it shows a fault of PyTorch or a toolchain in any valid program. A recompile is none, nor is
/// what Dynamo declines to trace, which plain torch.compile would run in eager.
bool is_fault(const Finding& finding);

/// The gravest finding if it is such a fault, or else null.
const Finding* fault_in(const Result& result);

}  // namespace assay
