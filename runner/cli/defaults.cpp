#include "runner/cli/defaults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/process.hpp"
#include "harness/base/text.hpp"
#include "harness/base/toml.hpp"

namespace assay {
namespace {

constexpr const char* syntax =
    R"(A line is OPTION = VALUE, such as jobs = 4 or toolchain = ["gcc", "clang"].)";

fs::path find_file() {
  const std::string named = environment_value("ASSAY_CONFIG");
  if (!named.empty()) return named == "none" ? fs::path() : fs::absolute(named);
  std::error_code ignored;
  for (fs::path folder = fs::current_path(ignored);; folder = folder.parent_path()) {
    if (fs::exists(folder / "assay.toml", ignored)) return folder / "assay.toml";
    if (folder == folder.parent_path()) return {};
  }
}

std::optional<std::string> as_word(const toml::node& node) {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  return std::nullopt;
}

}  // namespace

Defaults Defaults::load() {
  const fs::path file = find_file();
  return file.empty() ? Defaults() : parse(read_file(file, mebibyte), file);
}

Defaults Defaults::parse(std::string_view text, const fs::path& file) {
  Defaults defaults{.file = file};
  const toml::table table = parse_toml(text, file, syntax);
  for (const auto& [name, node] : table) {
    Setting setting{.key = replace_all(to_lower(name.str()), "_", "-"), .line = node.source().begin.line};
    setting.key.erase(0, setting.key.find_first_not_of('-'));
    if (std::ranges::count(defaults.settings, setting.key, &Setting::key) > 0)
      throw defaults.error_at(setting.line, fmt::format("{} is set twice", setting.key), "Keep one.");
    if (node.is_table())
      throw defaults.error_at(setting.line, fmt::format("[{}] is a section", setting.key),
                              "Put all keys at the top level: assay.toml has no sections.");
    const auto add = [&](const toml::node& value) {
      const auto word = as_word(value);
      if (!word) {
        throw defaults.error_at(
            setting.line,
            fmt::format("{} must be a string, a number, a boolean or a list of those", setting.key), syntax);
      }
      setting.values.push_back(*word);
    };
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& value : *list) add(value);
    } else {
      add(node);
    }
    defaults.settings.push_back(std::move(setting));
  }
  std::ranges::sort(defaults.settings, {}, &Setting::line);
  return defaults;
}

std::string Defaults::resolve(const std::string& path) const {
  const fs::path full = path.starts_with("~/") ? fs::path(environment_value("HOME")) / path.substr(2)
                                               : file.parent_path() / path;
  return display_path(full.lexically_normal());
}

Error Defaults::error_at(size_t line, std::string_view cause, std::string hint) const {
  return Error(fmt::format("{}:{}: {}", display_path(file), line, cause), std::move(hint));
}

}  // namespace assay
