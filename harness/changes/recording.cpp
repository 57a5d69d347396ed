#include "harness/changes/recording.hpp"

#include <algorithm>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

Words include_folders(const Words& flags) {
  Words folders;
  for (size_t at = 0; at < flags.size(); ++at) {
    for (const std::string_view option : {"-I", "-isystem", "-iquote", "-idirafter"}) {
      if (!flags[at].starts_with(option)) continue;
      const bool is_apart = flags[at] == option && at + 1 < flags.size();
      folders.push_back(is_apart ? flags[at + 1] : flags[at].substr(option.size()));
    }
  }
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    std::ranges::copy(split(environment_value(variable), ':'), std::back_inserter(folders));
  folders.push_back(project_folder() / "harness/kernel_runner");
  std::erase(folders, "");
  for (std::string& folder : folders) folder = (fs::absolute(folder) / "").lexically_normal().parent_path();
  std::ranges::sort(folders);
  Words outermost;
  for (const std::string& folder : folders) {
    if (outermost.empty() || !lies_in(folder, outermost.back())) outermost.push_back(folder);
  }
  return outermost;
}

/// The compiler, and each file that the toolchain's settings name.
Words files_named_by(const Toolchain& toolchain) {
  Words files{toolchain.compiler, toolchain.prelude};
  files.insert(files.end(), toolchain.runtime.begin(), toolchain.runtime.end());
  for (const Words* words :
       {&toolchain.flags, &toolchain.link_flags, &toolchain.driver_flags, &toolchain.launcher})
    files.insert(files.end(), words->begin(), words->end());
  if (!toolchain.launcher.empty()) files.push_back(find_program(toolchain.launcher[0]).value_or(""));
  std::erase_if(files, [](const std::string& file) {
    std::error_code no_path;
    return !fs::is_regular_file(file, no_path);
  });
  return files;
}

/// A test that died in a kernel has reported all but the last functions that it entered. Any other death may
/// have come from outside, or before much was reported.
bool is_death_in_kernel(const TestRecord& record) {
  return record.stage >= Stage::run && std::ranges::any_of(record.findings, [](const Finding& finding) {
           return !finding.signal.empty() && finding.signal != "SIGKILL";
         });
}

}  // namespace

std::vector<Dependency> observe_all(std::span<const event::Used> reports, WallTime since) {
  std::map<std::pair<Access, std::string>, std::set<int>> used;
  std::set<Input> probed;
  for (const event::Used& report : reports) {
    for (const auto& [file, lines] : report.functions)
      used[{Access::code, file}].insert(lines.begin(), lines.end());
    for (const std::string& file : report.files) used[{Access::file, file}];
    for (const std::string& folder : report.folders) used[{Access::folder, folder}];
    for (const auto& [path, exists] : report.probed) probed.insert(probed_input(path, exists));
  }
  std::vector<Dependency> dependencies;
  dependencies.reserve(used.size() + probed.size());
  for (const auto& [what, lines] : used)
    dependencies.push_back({observe(what.first, what.second, since), {lines.begin(), lines.end()}});
  for (const Input& input : probed) dependencies.push_back({input});
  return dependencies;
}

Recording::Recording(Dependencies start, const fs::path& cache, WallTime server_started)
    : dependencies_(std::move(start)), copies_(cache), server_started_(server_started) {}

void Recording::begin(OwnedFolder& folder) {
  path_ = folder.path() / Dependencies::file_name;
  file_ = folder.open_growing(Dependencies::file_name, dependencies_.take_text());
}

void Recording::end(OwnedFolder& folder) {
  file_.close();
  folder.seal(Dependencies::file_name);
}

void Recording::add_server(const event::Used& used) {
  server_ = dependencies_.add_group(add_all(observe_all({&used, 1}, server_started_)));
  server_unseen_ = used.unseen;
}

void Recording::add_test(const Test& test, const Toolchain& toolchain, const Toolchain& compiler,
                         const Words& flags, const TestRecord& record, Builder& builder) {
  Needs needs{.own = add_all(observe_all(record.used, started_)), .unseen = server_unseen_};
  needs.own.push_back(add_all(std::array{Dependency{observe(Access::code, test.file, started_), {0}}})[0]);
  std::set groups{server_, group_for_flags(toolchain, flags)};
  for (const EmittedKernel& kernel : record.kernels) {
    const Words& own_flags = kernel.flags.at(compiler.name);
    groups.insert(group_for_flags(compiler, own_flags));
    if (!kernel.built || kernel.only_headers) continue;
    const Recipe recipe(compiler, own_flags, split_kernel(kernel.source).includes);
    groups.insert(group_for_header(builder.header_for(recipe)));
  }
  needs.groups.assign(groups.begin(), groups.end());

  for (const event::Used& report : record.used) {
    if (needs.unseen.empty()) needs.unseen = report.unseen;
  }
  needs.died = record.used.empty() || !record.used.back().complete;
  if (needs.unseen.empty() && needs.died && (record.used.empty() || !is_death_in_kernel(record)))
    needs.unseen = record.used.empty() ? "its work is not recorded" : "it did not run to its end";
  dependencies_.add_test(test_key_of(test, toolchain.name), needs);
  write_all(file_, dependencies_.take_text(), path_);
}

std::vector<size_t> Recording::add_all(std::span<const Dependency> dependencies) {
  std::vector<size_t> numbers;
  for (const Dependency& dependency : dependencies) {
    const Input& input = dependency.input;
    if (input.access == Access::code && copied_.insert(input).second) copies_.keep(input);
    numbers.push_back(dependencies_.add(dependency));
  }
  return numbers;
}

/// Whole folders, since not every kernel is compiled by us, and a new header may hide an old one.
size_t Recording::group_for_flags(const Toolchain& toolchain, const Words& flags) {
  const std::string name = toolchain.name + ' ' + shell_join(flags);
  if (const auto known = groups_.find(name); known != groups_.end()) return known->second;
  Words all_flags = flags;
  all_flags.insert(all_flags.end(), toolchain.flags.begin(), toolchain.flags.end());
  std::vector<size_t> members;
  for (const std::string& folder : include_folders(all_flags)) members.push_back(add_headers(folder));
  for (const std::string& file : files_named_by(toolchain))
    members.push_back(dependencies_.add({observe(Access::file, fs::absolute(file), started_)}));
  return groups_[name] = dependencies_.add_group(members);
}

size_t Recording::add_headers(const std::string& folder) {
  if (const auto known = header_folders_.find(folder); known != header_folders_.end()) return known->second;
  return header_folders_[folder] = dependencies_.add({observe(Access::headers, folder, started_)});
}

/// The headers that no flag leads to, such as the standard library's.
size_t Recording::group_for_header(const PrecompiledHeader& header) {
  if (const auto known = groups_.find(header.header); known != groups_.end()) return known->second;
  std::vector<size_t> members;
  for (const std::string& file : headers_read_for(header)) {
    const auto holds_it = [&](const auto& folder) { return file.starts_with(folder.first + '/'); };
    if (file != header.header && std::ranges::none_of(header_folders_, holds_it))
      members.push_back(dependencies_.add({observe(Access::file, fs::absolute(file), started_)}));
  }
  return groups_[header.header] = dependencies_.add_group(members);
}

}  // namespace assay
