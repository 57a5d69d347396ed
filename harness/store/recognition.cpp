#include "harness/store/recognition.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>

#include "harness/base/text.hpp"

namespace assay {
namespace {

/// A file's name, and a pattern for how its content begins.
struct KnownFile {
  RE2 name;
  RE2 start;
};

const KnownFile run_files[] = {
    {{R"(results\.jsonl)"}, {R"(^\s*(\{\s*"case":|$))"}},
    {{R"(run\.json)"}, {R"(^\s*(\{\s*"format":\s*\d|$))"}},
    {{R"(coverage\.json)"}, {R"(^\{\s*"torch":\s*"[^"]*",\s*"groups":)"}},
    {{R"(\.history\.json)"}, {R"(^(\[\{"case":|$))"}},
    {{R"(\.dependencies\.jsonl)"}, {R"(^(\{"assay itself":|$))"}},
    {{R"(fuzz\.json)"}, {R"(^\{\s*"programs":\s*\d+,\s*"invalid":)"}},
    {{R"(programs\.jsonl)"}, {R"(^(\{"number":|$))"}},
};

const KnownFile emitted_files[] = {
    {{R"(.+/(case\.py|graph\d+\.py|kernel\d+-\w+\.cpp|log-[^/]+\.txt))"}, {""}},
    {{R"(.+/compile-[^/]+\.sh)"}, {R"(^#!/bin/sh\s+# Compiles each kernel alone\.)"}},
};

const KnownFile report_files[] = {
    {{R"((index|changes|toolchain-[^/]*)\.html)"}, {R"(<script src="assay-report\.js")"}},
    {{R"(assay-data/(index|details-\d+)\.js)"}, {R"(^assayData\()"}},
    {{R"(junit\.xml)"}, {R"(^<\?xml[^>]*>\s*<testsuites name="assay" )"}},
    {{R"(summary\.md)"}, {R"(^## \S+ assay: )"}},
};

/// Only beside some of the others.
const KnownFile report_assets[] = {{{R"(assay-report\.(js|css))"}, {""}}};

const KnownFile script_files[] = {
    {{R"([^/]+\.(py|cpp))"}, {R"(^((#|//).*\n)+(#|//) Versions: PyTorch )"}},
    {{R"([^/]+\.sh)"}, {R"(^#!/bin/sh\s+# Exits non-zero while the fault is there\.)"}},
};

std::string start_of(const fs::path& file) {
  std::string text(8192, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), std::ssize(text));
  text.resize(stream.gcount());
  return std::string(without_bom(text));
}

bool is_one_of(std::span<const KnownFile> known, const fs::path& root, const fs::path& name) {
  for (const KnownFile& file : known) {
    if (!RE2::FullMatch(name.string(), file.name)) continue;
    return fs::is_regular_file(fs::symlink_status(root / name)) &&
           RE2::PartialMatch(start_of(root / name), file.start);
  }
  return false;
}

/// Looks in `root / folder`, and `depth` levels below it.
void add_known(std::span<const KnownFile> known, const fs::path& root, const fs::path& folder, int depth,
               std::vector<fs::path>& found) {
  std::error_code absent;
  if (!folder.empty() && fs::is_symlink(root / folder, absent)) return;
  for (const auto& entry : fs::directory_iterator(root / folder, absent)) {
    const fs::path name = folder / entry.path().filename();
    if (is_one_of(known, root, name)) found.push_back(name);
    if (depth > 0) add_known(known, root, name, depth - 1, found);
  }
}

void add_run(const fs::path& root, std::vector<fs::path>& found) {
  std::error_code ignored;
  const bool is_marked = !fs::is_symlink(root / emitted_folder, ignored) &&
                         fs::is_regular_file(fs::symlink_status(root / emitted_mark, ignored));
  // Other programs write results in this format too, but only assay states its version.
  static const RE2 version(R"(^\{\s*"format":\s*\d+,\s*"assay":)");
  const bool is_signed = fs::is_regular_file(root / "run.json", ignored) &&
                         RE2::PartialMatch(start_of(root / "run.json"), version);
  if (!is_marked && !is_signed) return;
  if (is_marked) found.push_back(emitted_mark);
  add_known(run_files, root, "", 0, found);
  add_known(emitted_files, root, emitted_folder, 2, found);
}

}  // namespace

std::vector<fs::path> recognize_files(const fs::path& root, OwnedFolder::Holds holds) {
  std::vector<fs::path> found;
  if (holds == OwnedFolder::Holds::run) add_run(root, found);
  if (holds == OwnedFolder::Holds::report) {
    add_known(report_files, root, "", 1, found);
    if (!found.empty()) add_known(report_assets, root, "", 0, found);
  }
  if (holds == OwnedFolder::Holds::scripts) add_known(script_files, root, "", 0, found);
  return found;
}

bool has_known_start(const fs::path& name) {
  return std::ranges::any_of(run_files,
                             [&](const KnownFile& file) { return RE2::FullMatch(name.string(), file.name); });
}

bool looks_like_part_of_run(const fs::path& file) {
  return is_one_of(run_files, file.parent_path(), file.filename());
}

}  // namespace assay
