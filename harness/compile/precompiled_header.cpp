#include "harness/compile/precompiled_header.hpp"

#include <cctype>

#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/json.hpp"

namespace assay {
namespace {

std::string fingerprint_of(const Recipe& recipe, const std::vector<std::string>& headers) {
  std::string fingerprint = recipe.key();
  for (const auto& header : headers)
    fingerprint = hash_of({fingerprint, fs::exists(header) ? read_file(header) : ""});
  return fingerprint;
}

}  // namespace

std::vector<std::string> parse_depends(std::string_view makefile) {
  std::vector<std::string> files(1);
  const size_t colon = makefile.find(": ");
  for (size_t at = colon == std::string_view::npos ? makefile.size() : colon + 2; at < makefile.size();
       ++at) {
    const std::string_view pair = makefile.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += makefile[++at];
    } else if (pair != "\\\n" && std::isspace(static_cast<unsigned char>(pair[0])) == 0) {
      files.back() += pair[0];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

std::vector<std::string> headers_read_for(const PrecompiledHeader& header) {
  const fs::path depends = header.header.parent_path() / "depends";
  return fs::exists(depends) ? parse_depends(read_file(depends)) : std::vector<std::string>();
}

PrecompiledHeader precompile(const Recipe& recipe, const fs::path& cache) {
  const fs::path folder = cache / "headers" / recipe.key();
  const fs::path header = folder / "prefix.h";
  const fs::path precompiled = recipe.precompiled_form(header);
  const fs::path manifest_file = folder / "manifest.json";
  const Descriptor lock = lock_file(folder / "lock", true);
  const auto stamp = [&](std::vector<std::string> files) {
    files.push_back(precompiled);
    return stamp_of(files);
  };

  if (const Json manifest = parse_json(fs::exists(manifest_file) ? read_file(manifest_file) : "");
      manifest.is_object() &&
      manifest.value("stamp", "") == stamp(manifest.value("headers", Json::array()))) {
    fs::last_write_time(folder, fs::file_time_type::clock::now());
    return {.header = header, .fingerprint = manifest.value("fingerprint", "")};
  }

  fs::remove(precompiled);
  write_file(header, recipe.includes());
  const Completed compiler =
      run_program(recipe.precompile(header, folder / "draft.pch", folder / "depends"), Duration(900));
  if (!compiler.succeeded()) return {.header = header, .output = complaint_of(compiler)};
  fs::rename(folder / "draft.pch", precompiled);
  const auto headers = parse_depends(read_file(folder / "depends"));
  const std::string fingerprint = fingerprint_of(recipe, headers);
  replace_file(manifest_file,
               to_text({{"stamp", stamp(headers)}, {"fingerprint", fingerprint}, {"headers", headers}}));
  return {.header = header, .fingerprint = fingerprint, .cpu_seconds = compiler.cpu_seconds};
}

}  // namespace assay
