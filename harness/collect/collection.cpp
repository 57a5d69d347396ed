#include "harness/collect/collection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/places.hpp"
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
class SavedListing {
 public:
  SavedListing(const fs::path& file, const CollectOptions& options)
      : path_(options.cache / "listings" /
              hash_of({file.string(), options.device, ForkServer::program().string(),
                       is_named(file, options) ? "named" : ""})) {}

  /// None if it is missing, stale or of another version.
  std::optional<Listing> read() const {
    try {
      const Json saved = parse_json(read_file(path_));
      if (!saved.contains("listing") || !saved.contains("stamp")) return std::nullopt;
      auto listing = decode_as<Listing>(saved["listing"], Listing::message_name);
      return saved["stamp"] == stamp(listing) ? std::optional(std::move(listing)) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void write(const Listing& listing) const {
    write_file(path_, to_text({{"stamp", stamp(listing)}, {"listing", listing}}));
  }

 private:
  static std::string stamp(const Listing& listing) {
    Words files = listing.depends;
    files.push_back(ForkServer::program());
    std::string values;
    for (const std::string& name : listing.variables) {
      const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe)
      values += value == nullptr ? "unset" : hash_of({value});
    }
    return hash_of({stamp_of(files), values});
  }

  fs::path path_;
};

void import_shared_modules(ForkServer& server, const CollectOptions& options) {
  server.import_pytorch(options.device, options.cache);
  // A run needs it anyway, and else each file that names a lowering or defines an operator would import it.
  if (!options.trust_listings && options.device == "cpu") server.call(request::ImportCompiler());
}

Listing import_file(ForkServer& server, const fs::path& file, const CollectOptions& options) {
  const auto worker = server.fork();
  auto reply = worker->call(request::Collect{file, options.device, is_named(file, options), home_folder()},
                            std::max(options.timeout, least_time_to_load));
  if (const auto* death = std::get_if<Death>(&reply)) {
    return {.failure = Finding{.message = "the worker " + death->cause,
                               .detail = worker->take_output(),
                               .signal = death->signal}};
  }
  return std::get<Listing>(reply);
}

bool has_loaded(const Listing& listing) { return !listing.failure && listing.skip_reason.empty(); }

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

void add_tests(const fs::path& file, const Listing& listing, std::vector<Test>& tests) {
  for (const ListedTest& test : listing.tests) {
    tests.push_back({.case_name = test.case_name,
                     .dtype = test.dtype,
                     .file = file,
                     .line = test.line,
                     .marked_xfail = test.marked_xfail,
                     .raises = test.raises,
                     .defined_in = is_same_file(test.file, file) ? "" : test.file,
                     .qualified = test.qualified,
                     .runner = listing.runner});
  }
  if (has_loaded(listing)) return;
  std::optional<Finding> failure = listing.failure;
  if (failure)
    failure->message = fmt::format("{} does not load: {}", file.filename().string(), failure->message);
  tests.push_back({.case_name = file.stem(),
                   .dtype = "float32",
                   .file = file,
                   .line = 1,
                   .load_failure = failure,
                   .skip_reason = listing.skip_reason});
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

void tell_apart(std::vector<Test>& tests) {
  for (const bool by_file : {false, true}) {
    std::map<std::string, std::set<fs::path>> files;
    for (const Test& test : tests) files[test.case_name].insert(test.file);
    for (Test& test : tests) {
      if (test.qualified.empty() || files[test.case_name].size() == 1) continue;
      test.case_name = by_file ? test.family() + '.' + test.qualified : test.qualified;
    }
  }
}

std::vector<Test> collect_tests(ForkServer& server, std::span<const fs::path> files,
                                const CollectOptions& options) {
  std::vector<Listing> found(files.size());
  std::vector<size_t> unknown;
  for (size_t at = 0; at < files.size(); ++at) {
    const bool is_trusted = options.trust_listings && !options.outdated.contains(files[at]);
    auto saved = is_trusted ? SavedListing(files[at], options).read() : std::nullopt;
    if (saved) {
      found[at] = std::move(*saved);
    } else {
      unknown.push_back(at);
    }
  }
  if (!unknown.empty()) import_shared_modules(server, options);
  for_each_number(unknown.size(), options.jobs, [&](size_t number) {
    const size_t at = unknown[number];
    found[at] = import_file(server, files[at], options);
    // What made a file fail or skip may be fixed without a change to any file that it imports.
    if (has_loaded(found[at]) && !found[at].depends.empty())
      SavedListing(files[at], options).write(found[at]);
  });
  std::vector<Test> tests;
  for (size_t at = 0; at < files.size(); ++at) add_tests(files[at], found[at], tests);
  return tests;
}

}  // namespace assay
