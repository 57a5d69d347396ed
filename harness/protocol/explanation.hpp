#pragma once

#include "harness/protocol/codec.hpp"

// What `assay explain` learns, and how it gets there. harness/python/assay/protocol/explanation.py is the
// other side, and docs/explain.md describes the fields.
namespace assay {

/// The line of the user's code that an operator comes from.
struct UserLine {
  std::string file;
  int line = 0;
  std::string text;
  std::string function;
  std::string module;  ///< its path in the model: "encoder.layer.3.output"
  ASSAY_MESSAGE(UserLine, file, line, text, function, module)
};

/// A pass, a decomposition, a lowering or a part of the code generator, and where it is defined.
struct Culprit {
  std::string name;
  std::string file;  ///< empty if it is not known
  int line = 0;
  ASSAY_MESSAGE(Culprit, name, file, line)
};

/// The largest errors of a kernel's outputs against float64, relative to their largest value.
struct KernelError {
  std::string kernel;
  double compiled = 0;
  double eager = 0;
  ASSAY_MESSAGE(KernelError, kernel, compiled, eager)
};

/// What is not known is absent or empty.
struct Explanation {
  bool reproduced = false;
  std::string summary;
  std::optional<std::string> stage;
  std::optional<Culprit> culprit;
  std::optional<std::string> operator_name;
  std::optional<std::string> kernel;
  std::string kernel_code;
  std::vector<int> kernel_lines;  ///< those of `kernel_code` that make the wrong value, from 1
  std::string difference;         ///< of the first wrong value
  std::optional<UserLine> source;
  bool backward = false;  ///< the fault is in the gradient of that line
  std::optional<std::string> workaround;
  bool rounding = false;
  std::vector<KernelError> errors;  ///< if it is rounding
  Words trials;                     ///< each with how it went
  Words unknown;                    ///< what could not be told, and why
  ASSAY_MESSAGE(Explanation, reproduced, summary, stage, culprit, operator_name, kernel, kernel_code,
                kernel_lines, difference, source, backward, workaround, rounding, errors, trials, unknown)
};

/// A compiler that can build the failing test's kernels too.
struct Peer {
  std::string name;
  std::string compiler;
  bool same_family = false;
  ASSAY_MESSAGE(Peer, name, compiler, same_family)
};

/// What the command is to do next: run the test once more, or take the explanation.
struct NextTrial {
  std::string title;
  std::optional<int> peer;   ///< the position of the one that builds the kernels
  bool own_wrapper = false;  ///< that of the failing result, in place of Python's
  std::optional<Explanation> explanation;
  ASSAY_MESSAGE(NextTrial, title, peer, own_wrapper, explanation)
};

namespace request {

/// Until an explanation comes back, each worker that is forked makes the current trial.
struct BeginExplaining {
  using Answer = NextTrial;
  Finding finding;
  std::string device;
  Wrapper wrapper = Wrapper::python;
  std::string toolchain;
  std::vector<Peer> peers;
  Words program;  ///< the script that made a saved call, with its arguments
  bool quick = false;
  std::string folder;  ///< where the workers leave what they see
  ASSAY_MESSAGE(BeginExplaining, finding, device, wrapper, toolchain, peers, program, quick, folder)
};

struct EndTrial {
  using Answer = NextTrial;
  std::vector<Finding> findings;
  Words sizes;  ///< the calls that were compared
  ASSAY_MESSAGE(EndTrial, findings, sizes)
};

}  // namespace request
}  // namespace assay
