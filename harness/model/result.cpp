#include "harness/model/result.hpp"

#include <fmt/format.h>

namespace assay {

std::string name_of(Bound bound) {
  return bound == Bound::symbolic ? "symbolic" : bound == Bound::fixed ? "static" : "data-dependent";
}

std::string title_of(const Result& result) {
  const Configuration& under = result.configuration;
  return fmt::format("{} [{} {} {}{}]", result.case_name, under.dtype, under.device, under.toolchain,
                     under.wrapper == Wrapper::python ? "" : " " + name_of(under.wrapper));
}

}  // namespace assay
