#pragma once

#include "harness/hunt/symptom.hpp"
#include "harness/hunt/workshop.hpp"

namespace assay {

/// A sketch that fails, and how.
struct Specimen {
  Sketch sketch;
  Outcome outcome;
  Symptom symptom;

  const Finding& finding() const { return *symptom.in(outcome.result); }
  const Toolchain& toolchain() const { return *outcome.toolchain; }
};

/// The first of the sketches that shows the symptom. They are run one after another.
std::optional<Specimen> first_with(const Symptom& symptom, std::span<const Sketch> sketches,
                                   const Toolchain& toolchain, Workshop& workshop);

/// What to shrink: "operators" takes in outputs and settings, and "inputs" sizes, dtypes, layouts and values.
enum class Stage { operators, inputs };

/// Takes each move that keeps the symptom, and returns whether there was one. The number of jobs has no
/// bearing on the outcome.
bool shrink(Specimen& specimen, Stage stage, Workshop& workshop);

}  // namespace assay
