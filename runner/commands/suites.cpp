#include "runner/commands/suites.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "runner/commands/selection.hpp"

namespace assay {
namespace {

// Makes a test hub.NAME of each --model NAME.
const std::string hub = "hub";

fs::path file_of(const std::string& suite) {
  return python_folder() / "assay/sources/suites" / (suite + ".py");
}

std::vector<std::string> chosen(const Options& options) {
  if (options.models.empty()) return options.suites;
  std::vector<std::string> suites = options.suites;
  std::erase(suites, "models");
  suites.push_back(hub);
  return suites;
}

}  // namespace

std::vector<fs::path> suite_files(const Options& options) {
  std::vector<fs::path> files;
  for (const std::string& suite : chosen(options)) files.push_back(file_of(suite));
  return files;
}

void preload_suites(const Options& options, ForkServer& server, const std::string& device) {
  for (const std::string& suite : chosen(options)) {
    server.import_pytorch(device, cache_folder(options));
    for (const std::string& package : server.call(request::FindMissingPackages{suite, home_folder()})) {
      print_line(fmt::format("assay: installing {} in {}", package, (home_folder() / "extras").string()),
                 Style::plain, stderr);
    }
    server.call(request::LoadSuite{suite, home_folder(), options.samples, options.models});
  }
}

std::vector<std::string> arguments_for_file_of(const Test& test) {
  if (test.file == file_of(hub)) return {"--model", test.case_name.substr(test.case_name.find('.') + 1)};
  if (test.file == file_of(test.family())) return {"--suite", test.family()};
  return {display_path(test.file)};
}

fs::path current_place_of(const fs::path& stored) {
  static const RE2 suite_file(R"(.*/assay/(?:sources/)?suites/(\w+)\.py)");
  std::string suite;
  return RE2::FullMatch(stored.string(), suite_file, &suite) && fs::exists(file_of(suite)) ? file_of(suite)
                                                                                           : stored;
}

std::string suite_of(std::string_view case_name) {
  for (const std::string& suite : suite_names) {
    if (case_name.starts_with(suite + ".")) return suite;
  }
  return case_name.starts_with(hub + ".") ? hub : "";
}

}  // namespace assay
