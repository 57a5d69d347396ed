#include "harness/collect/collection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

/// What a run emitted, or a virtual environment.
bool holds_no_cases(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / ".assay", ignored) || fs::exists(folder / "pyvenv.cfg", ignored);
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::recursive_directory_iterator();
       ++entry) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('_') || name.starts_with('.') || holds_no_cases(entry->path())) {
      entry.disable_recursion_pending();
    } else if (to_lower(name).ends_with(".py") && entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

bool is_named(const fs::path& file, const CollectOptions& options) {
  return std::ranges::any_of(options.named, [&](const fs::path& path) { return fs::equivalent(path, file); });
}

/// What importing a file found, kept so that `assay list` need not import PyTorch.
class Listing {
 public:
  Listing(const fs::path& file, const CollectOptions& options)
      : path_(options.cache / "listings" /
              hash_of({file.string(), options.device, ForkServer::program().string(),
                       is_named(file, options) ? "named" : ""})) {}

  /// Null if there is none, or if it is stale.
  Json read() const {
    if (!fs::exists(path_)) return nullptr;
    Json found = parse_json(read_file(path_));
    if (!found.is_object() || found.value("stamp", "") != stamp(found)) return nullptr;
    return found;
  }

  void write(Json found) const {
    found["stamp"] = stamp(found);
    write_file(path_, to_text(found));
  }

 private:
  static std::string stamp(const Json& found) {
    auto files = found.value("depends", std::vector<std::string>());
    files.push_back(ForkServer::program());
    return stamp_of(files);
  }

  fs::path path_;
};

void import_shared_modules(ForkServer& server, const CollectOptions& options) {
  server.import_pytorch(options.device, options.cache);
  // A run needs it anyway, and else each file that names a lowering or defines an operator would import it.
  if (!options.trust_listings && options.device == "cpu") server.call("assay.startup:import_compiler", {});
}

Json import_file(ForkServer& server, const fs::path& file, const CollectOptions& options) {
  const auto worker = server.fork();
  const Json arguments{{"file", file}, {"device", options.device}, {"named", is_named(file, options)}};
  auto reply =
      worker->call("assay.loading:collect", arguments, std::max(options.timeout, least_time_to_load));
  if (const auto* death = std::get_if<Death>(&reply)) {
    return {{"error", "the worker " + death->cause}, {"detail", worker->take_output()}};
  }
  return std::get<Json>(reply);
}

void add_tests(const fs::path& file, const Json& found, std::vector<Test>& tests) {
  for (const Json& test : found.value("tests", Json::array())) {
    tests.push_back({.case_name = test["case"], .dtype = test["dtype"], .file = file, .line = test["line"]});
    tests.back().raises = test.value("raises", false);
    for (const Json& kind : test.value("marked_xfail", Json::array())) {
      tests.back().marked_xfail.insert(parse_name<Kind>(kind.get<std::string>()).value());
    }
  }
  if (found.contains("tests")) return;
  Test& whole =
      tests.emplace_back(Test{.case_name = file.stem(), .dtype = "float32", .file = file, .line = 1});
  whole.skip_reason = found.value("skip", "");
  if (found.contains("error")) {
    whole.load_failure = {.kind = Kind::case_error,
                          .message = fmt::format("{} does not load: {}", file.filename().string(),
                                                 found["error"].get<std::string>()),
                          .detail = found["detail"]};
  }
}

}  // namespace

std::vector<fs::path> case_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const auto& given : paths) {
    if (!fs::exists(given)) {
      throw Error(fmt::format("there is no file or folder {}", given.string()),
                  "Name case files or folders. To pick cases by name, use -k.");
    }
    const fs::path path = fs::absolute(given).lexically_normal();
    if (!fs::is_directory(path) && to_lower(path.extension().string()) != ".py") {
      throw Error(fmt::format("{} is not a Python file", given.string()),
                  "Cases are in files that end in .py.");
    }
    for (const auto& file : fs::is_directory(path) ? files_below(path) : std::vector{path}) {
      if (seen.insert(fs::canonical(file)).second) files.push_back(file);
    }
  }
  return files;
}

std::vector<Test> collect_tests(ForkServer& server, std::span<const fs::path> files,
                                const CollectOptions& options) {
  std::vector<Json> found(files.size());
  std::vector<size_t> unknown;
  for (size_t at = 0; at < files.size(); ++at) {
    if (options.trust_listings) found[at] = Listing(files[at], options).read();
    if (found[at].is_null()) unknown.push_back(at);
  }
  if (!unknown.empty()) import_shared_modules(server, options);
  for_each_number(unknown.size(), options.jobs, [&](size_t number) {
    const size_t at = unknown[number];
    found[at] = import_file(server, files[at], options);
    // What made a file fail or skip may be fixed without a change to any file that it imports.
    if (found[at].contains("tests")) Listing(files[at], options).write(found[at]);
  });
  std::vector<Test> tests;
  for (size_t at = 0; at < files.size(); ++at) add_tests(files[at], found[at], tests);
  return tests;
}

}  // namespace assay
