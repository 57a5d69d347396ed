#pragma once

#include <string>
#include <vector>

#include "harness/protocol/requests.hpp"
#include "harness/table/expectations.hpp"

// To and from the `test_failures` dictionary of PyTorch's suite.
namespace assay {

struct Conversion {
  std::string text;
  std::vector<std::string> warnings;  ///< what could not be carried over
};

/// A table from what Python found in a file.
Conversion import_table(const UpstreamTable& found);

/// Python source. What a TestFailure cannot say goes into `# assay:` comments, which the import reads back.
Conversion export_tables(const Expectations& expectations);

}  // namespace assay
