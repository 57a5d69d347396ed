#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/compile/builder.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {

/// The command line, parsed. An option means the same in each command that takes it.
struct Options {
  std::vector<std::string> command_line;
  std::vector<std::string> arguments;  ///< the paths, results or name that follow the command

  std::string keywords;
  std::string device;  ///< empty unless it was given
  std::vector<std::string> dtypes;
  std::vector<std::string> toolchains;
  std::vector<std::string> suites;
  std::vector<std::string> models;  ///< names on a model hub, or folders
  int samples = 2;                  ///< of each operator of the opinfo suite
  Wrapper wrapper = Wrapper::python;
  std::string shard;
  fs::path only;  ///< a file that lists the tests to keep
  std::vector<std::string> expectations;
  bool names_tables = false;  ///< whether those come from the command line, and not from assay.toml
  fs::path out = working_folder() / "generated";
  fs::path cache_dir;
  uint64_t cache_limit = BuilderOptions().cache_limit;
  bool no_cache = false;
  bool no_batch = false;
  bool coverage = false;
  bool stress = false;
  bool static_shapes = false;
  bool no_prove = false;
  bool last_failed = false;
  bool fail_fast = false;
  bool resume = false;
  bool every_call = false;
  bool changed = false;
  bool watch = false;
  bool pdb = false;
  bool show_output = false;
  std::vector<std::string> config;  ///< each KEY=VALUE
  std::string dask;                 ///< a scheduler's address, or "local"
  double fuzz_time = 60;            ///< in seconds
  int fuzz_programs = 0;            ///< no limit if 0
  std::vector<std::string> fuzz_families;
  std::string corpus;  ///< the run that `fuzz` goes on from
  int jobs = 0;
  double timeout = 120;
  uint64_t seed = 0;

  bool dry_run = false;
  bool fix = false;
  bool sharpen = false;
  bool quick = false;
  bool json = false;
  std::string baseline;
  std::string run;  ///< the one that `show` reads, if not the last
};

/// The tables that --expectations names, the base first: none for "none", the bundled ones by default.
std::vector<fs::path> table_files(const Options& options);

/// The run that a word names: `@0` is the last one in --out, `@1` the one before, and all else is a path.
fs::path run_named(const std::string& word, const Options& options);

/// Reads a run and shows its warnings.
StoredRun open_run(const fs::path& path);

/// The runs that the arguments name, or else the last one.
std::vector<StoredRun> open_runs(const Options& options);

}  // namespace assay
