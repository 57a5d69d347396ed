#pragma once

#include "runner/commands/options.hpp"

// A file each. They return 0 if all is as expected and 1 if not, and throw an Error for status 2.
namespace assay {

int run_command(const Options& options);
int exec_command(const Options& options);
int list_command(const Options& options);
int toolchains_command(const Options& options);
int setup_command(const Options& options);
int init_command(const Options& options);
int doctor_command(const Options& options);
int show_command(const Options& options);
int check_command(const Options& options);
int update_command(const Options& options);
int lint_command(const Options& options);
int import_command(const Options& options);
int export_command(const Options& options);
int diff_command(const Options& options);
int merge_command(const Options& options);
int report_command(const Options& options);
int coverage_command(const Options& options);
int fuzz_command(const Options& options);
int explain_command(const Options& options);
int reduce_command(const Options& options);

}  // namespace assay
