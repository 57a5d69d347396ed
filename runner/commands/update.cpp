#include "harness/table/update.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/table/draft.hpp"
#include "runner/commands/commands.hpp"
#include "runner/print/table_changes.hpp"

namespace assay {
namespace {

/// The tables of assay.toml give way to those that a run was judged by.
std::vector<fs::path> tables_to_update(const Options& options, const std::vector<StoredRun>& runs) {
  const Words* named = nullptr;
  for (const StoredRun& run : runs) {
    if (options.names_tables || run.info.tables.empty()) continue;
    if (named != nullptr && *named != run.info.tables) {
      throw Error("these runs were judged by different tables",
                  "Name the one to update with --expectations.");
    }
    named = &run.info.tables;
    if (fs::exists(named->front())) continue;
    throw Error(fmt::format("the run was judged by {}, which is not on this machine", named->front()),
                "Name the table to update with --expectations.");
  }
  auto files = named != nullptr ? std::vector<fs::path>(named->begin(), named->end()) : table_files(options);
  if (files.empty())
    throw Error("`--expectations none` leaves no table to update", "Name a file; it need not exist.");
  return files;
}

fs::path copy_of_installed(const fs::path& file) {
  return working_folder() / "expectations" / file.filename();
}

/// Puts a copy in expectations/ in the place of each installed table. Later runs here are judged by those.
void copy_installed(std::vector<fs::path>& files, bool dry_run) {
  for (fs::path& file : files) {
    if (!is_in_installation(file)) continue;
    const fs::path copy = copy_of_installed(file);
    if (!fs::exists(copy) && !dry_run && !is_in_installation(copy)) {
      replace_file(copy, read_file(file));
      print_line(fmt::format("Copied the bundled table to {}.", display_path(copy)));
    }
    if (fs::exists(copy)) file = copy;
  }
}

std::vector<Descriptor> lock_for_update(std::vector<fs::path> files) {
  for (fs::path& file : files) {
    if (is_in_installation(file) && !is_in_installation(copy_of_installed(file)))
      file = copy_of_installed(file);
  }
  return lock_tables(files);
}

Expectations load_or_begin(const std::vector<fs::path>& files) {
  const std::string blank = fmt::format(
      "# What tests are expected to do: NAME [TAG...] xfail KIND # reason\n# format: {}\n", table_format);
  std::vector<Table> tables;
  for (const fs::path& file : files) {
    tables.emplace_back(fs::exists(file) ? Table::read(file) : Table::parse(blank, file)).require_valid();
  }
  return Expectations(std::move(tables));
}

/// An entry may hold under the default settings, whatever a test did under --config. So such a run only adds.
void spare_entries_from_configured(std::vector<StoredRun>& runs, const Expectations& expectations) {
  for (StoredRun& run : runs) {
    if (run.info.config.empty()) continue;
    std::erase_if(run.results,
                  [&](const Result& result) { return !expectations.entries_judging(result).empty(); });
    run.info.planned = run.results.size();
    run.info.narrowing = Narrowing::unlisted;
    print_warning(
        fmt::format("the run in {} had --config {}, so cases that have entries keep them as they are",
                    display_path(run.folder), fmt::join(run.info.config, " ")));
  }
}

void call_out(const Update& update) {
  for (const Result* result : update.grave) {
    print_line(fmt::format("WARNING: now expecting {} of {}: {}",
                           join_modes(Expectation::of(modes_of(*result)).modes()), title_of(*result),
                           draft_reason(*result)),
               Style::red);
  }
  if (!update.grave.empty())
    print_line("Wrong results and crashes are bugs. Report them before you commit the table.");
  for (const Result* result : update.timeouts) {
    print_line(
        fmt::format("WARNING: now expecting timeout of {}: {}", title_of(*result), draft_reason(*result)),
        Style::red);
  }
  if (!update.timeouts.empty())
    print_line(
        "A busy machine causes timeouts too. Run these alone, or with a longer --timeout, before you commit "
        "the table.");
  if (!update.doubted.empty()) {
    print_line(fmt::format("The kinds changed, so check the reasons of: {}", fmt::join(update.doubted, ", ")),
               Style::yellow);
  }
  for (const Result* result : update.case_errors) {
    print_warning(
        fmt::format("{} is a case-error, which no entry can expect; fix the case", title_of(*result)));
  }
}

}  // namespace

int update_command(const Options& options) {
  std::vector<StoredRun> runs = open_runs(options);
  std::vector<fs::path> files = tables_to_update(options, runs);
  const std::vector<Descriptor> locks = options.dry_run ? std::vector<Descriptor>() : lock_for_update(files);
  copy_installed(files, options.dry_run);
  const Expectations expectations = load_or_begin(files);
  spare_entries_from_configured(runs, expectations);
  const Update update = update_tables(expectations, runs, options.sharpen);
  const bool changed = apply_changes(update.changes, options.dry_run);
  call_out(update);
  for (const StoredRun& run : runs) {
    const std::string gap = why_incomplete(run);
    if (gap.empty() || !run.info.config.empty()) continue;
    print_warning(fmt::format("the run in {} {}; the tests that it lacks keep their entries",
                              display_path(run.folder), gap));
  }
  if (!changed) {
    print_line("Nothing to change.");
  } else {
    print_line(fmt::format("Entries: {} added, {} rewritten, {} removed.{}", update.added, update.rewritten,
                           update.removed,
                           options.dry_run ? " This was a dry run, so nothing was written." : ""));
  }
  return 0;
}

}  // namespace assay
