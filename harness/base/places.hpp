#pragma once

#include "harness/base/files.hpp"

namespace assay {

/// The checkout that this program was built from, where its cases, tables and Python package lie.
fs::path project_folder();

/// Where assay keeps what it installs and caches: $ASSAY_HOME, or assay/ in the user's cache folder.
fs::path home_folder();

}  // namespace assay
