#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/collect/test.hpp"
#include "harness/process/fork_server.hpp"
#include "runner/commands/options.hpp"

// A suite is a Python file that makes its own tests, and names each SUITE.SOMETHING.
namespace assay {

inline const std::vector<std::string> suite_names{"opinfo", "models"};

/// The files that --suite and --model stand for.
std::vector<fs::path> suite_files(const Options& options);

/// Has the fork server install and import what those files need, so that no worker pays for it.
void preload_suites(const Options& options, ForkServer& server, const std::string& device);

/// The arguments that name the file of a test on a command line.
std::vector<std::string> arguments_for_file_of(const Test& test);

/// Where a file that a stored result names lies now. A suite's file moves with assay's version and
/// installation.
fs::path current_place_of(const fs::path& stored);

/// The suite that a name in a table belongs to, or "".
std::string suite_of(std::string_view case_name);

}  // namespace assay
