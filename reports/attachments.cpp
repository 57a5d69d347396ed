#include "reports/attachments.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/base/line_diff.hpp"
#include "harness/base/text.hpp"
#include "harness/model/explained.hpp"

namespace assay {
namespace {

constexpr size_t max_attachment_size = 4 * mebibyte;
constexpr std::string_view deleted = "was deleted after the run";

/// Sets the text of `attachment`, or its problem. `root` is the run's folder, without links.
void load(Attachment& attachment, const fs::path& named, const fs::path& root) {
  std::error_code error;
  const fs::path path = fs::exists(named, error) ? fs::canonical(named, error) : "";
  if (path.empty() || root.empty()) {
    attachment.problem = deleted;
  } else if (!lies_in(path, root)) {
    attachment.problem = "lies outside the run's folder, and was not read";
  } else if (const auto size = fs::file_size(path, error); error) {
    attachment.problem = "is not a regular file";
  } else if (size > max_attachment_size) {
    attachment.problem =
        fmt::format("is larger than {} MiB; open it in the test's folder", max_attachment_size / mebibyte);
  } else {
    try {
      attachment.text = without_bom(read_file(path, max_attachment_size));
    } catch (const Error& failure) {
      attachment.problem = fmt::format("is unreadable ({})", failure.what());
    }
  }
}

/// Keeps each line in its place, so that the diff's numbers are those of the files.
std::string without_noise(std::string code) {
  static const RE2 noise(R"((# AOT ID:|# kernel path:) .*|(#include ")/\S*/\w+\.h")");
  RE2::GlobalReplace(&code, noise, "\\1\\2 …");
  return code;
}

}  // namespace

const Attachment& AttachmentReader::read(const StoredRun& run, const Result& result, Attachment::Role role,
                                         const std::string& name) {
  const auto [file, is_new] = files_.try_emplace({&run, result.folder, name}, Attachment{role, name});
  if (!is_new) return file->second;
  std::error_code error;
  if (!roots_.contains(&run)) roots_[&run] = fs::canonical(run.folder, error);
  load(file->second, run.folder / result.folder / name, roots_[&run]);
  return file->second;
}

std::vector<Attachment> AttachmentReader::attachments(const StoredRun& run, const Result& result) {
  std::vector<Attachment> found;
  found.reserve(result.code.size());
  for (const std::string& name : result.code)
    found.push_back(read(run, result, Attachment::Role::code, name));
  if (result.folder.empty()) return found;
  const auto add_first = [&](Attachment::Role role, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      const Attachment& attachment = read(run, result, role, name);
      if (attachment.problem == deleted) continue;
      found.push_back(attachment);
      return;
    }
  };
  const std::string& toolchain = result.configuration.toolchain;
  add_first(Attachment::Role::source, {"case.py"});
  add_first(Attachment::Role::command, {fmt::format("compile-{}.sh", toolchain), "compile.sh"});
  add_first(Attachment::Role::log, {fmt::format("log-{}.txt", toolchain), "log.txt"});
  return found;
}

Json AttachmentReader::explanation(const StoredRun& run, const Result& result) {
  Json stored = parse_json(read(run, result, Attachment::Role::log, explanation_name(result)).text);
  return stored.is_object() ? stored : Json();
}

Attachment AttachmentReader::diff(const StoredRun& baseline, const Result& before,
                                  const std::vector<Attachment>& now) {
  Attachment diff{Attachment::Role::diff, "diff"};
  std::map<std::string, std::array<std::string, 2>> graphs;
  const auto add = [&](const Attachment& file, size_t side, std::string_view whose) {
    if (file.role != Attachment::Role::code) return;
    if (!file.problem.empty())
      diff.problem = fmt::format("cannot be made: {} {} {}", whose, file.name, file.problem);
    graphs[file.name].at(side) = file.text;
  };
  for (const std::string& name : before.code)
    add(read(baseline, before, Attachment::Role::code, name), 0, "the baseline's");
  for (const Attachment& file : now) add(file, 1, "this run's");
  if (!diff.problem.empty()) return diff;
  for (const auto& [name, texts] : graphs) {
    if (texts[0] == texts[1]) continue;
    diff.text +=
        unified_diff(diff_lines(without_noise(texts[0]), without_noise(texts[1])), "baseline/" + name, name);
  }
  return diff;
}

}  // namespace assay
