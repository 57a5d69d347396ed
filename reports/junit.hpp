#pragma once

#include <string>

#include "reports/summary.hpp"

namespace assay {

/// JUnit XML after Jenkins' junit-10.xsd, with a suite for each toolchain. An incomplete run gets
/// one more suite with an error, so that no dashboard takes it for green.
std::string junit_xml(const Summary& summary);

}  // namespace assay
