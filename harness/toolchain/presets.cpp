#include "harness/toolchain/presets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "harness/base/error.hpp"
#include "harness/base/places.hpp"
#include "harness/base/process.hpp"
#include "harness/base/text.hpp"
#include "harness/base/toml.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {
namespace {

const Words forcible_isas{"scalar", "avx2", "avx512", "neon"};

/// Reads the values of one file, and says where one is wrong.
class Fields {
 public:
  explicit Fields(const fs::path& path) : path_(path) {}

  [[noreturn]] void refuse(const toml::source_region& where, std::string_view cause, std::string hint) const {
    throw Error(fmt::format("{}:{}: {}", display_path(path_), where.begin.line, cause), std::move(hint));
  }

  std::string text(const toml::node& node) const {
    if (!node.is_string()) refuse(node.source(), "this must be a text", "Put it in double quotes.");
    return replace_all(node.as_string()->get(), "{here}", fs::absolute(path_).parent_path().string());
  }

  std::string word(const toml::node& node, const Words& allowed) const {
    const std::string value = to_lower(text(node));
    if (std::ranges::count(allowed, value) == 0) {
      refuse(node.source(), fmt::format("unknown value '{}'", value),
             fmt::format("Choose from {}.", fmt::join(allowed, ", ")));
    }
    return value;
  }

  Words list(const toml::node& node, const Words& allowed = {}) const {
    if (!node.is_array()) refuse(node.source(), "this must be a list", R"(Write it as ["one", "two"].)");
    Words words;
    for (const toml::node& item : *node.as_array())
      words.push_back(allowed.empty() ? text(item) : word(item, allowed));
    return words;
  }

  const toml::table& table(const toml::node& node, std::string_view name) const {
    if (!node.is_table()) {
      refuse(node.source(), fmt::format("{} must be a table", name),
             "A preset opens with [NAME], and its environment is { NAME = \"value\" }.");
    }
    return *node.as_table();
  }

  void set(Preset& preset, const std::string& key, const toml::node& node) const {
    Toolchain& settings = preset.settings;
    const auto add_to = [&](Words& words) { std::ranges::copy(list(node), std::back_inserter(words)); };
    const std::map<std::string, std::function<void()>> setters{
        {"base", [] {}},
        {"compiler", [&] { preset.compiler = text(node); }},
        {"headers_from", [&] { preset.headers_from = text(node); }},
        {"runtime", [&] { preset.runtime = list(node); }},
        {"debian", [&] { preset.debian = list(node); }},
        {"conda", [&] { preset.conda = list(node); }},
        {"isa", [&] { settings.isa = word(node, forcible_isas); }},
        {"system", [&] { settings.system = word(node, {"windows", "aarch64"}); }},
        {"reach", [&] { settings.reach = word(node, {"compiled", "linked", "ran"}); }},
        {"platforms", [&] { settings.platforms = list(node, platforms); }},
        {"prelude", [&] { settings.prelude = fs::path(text(node)).lexically_normal(); }},
        {"flags", [&] { add_to(settings.flags); }},
        {"link_flags", [&] { add_to(settings.link_flags); }},
        {"driver_flags", [&] { add_to(settings.driver_flags); }},
        {"launcher", [&] { settings.launcher = list(node); }},
        {"driver",
         [&] {
           if (!node.is_boolean()) refuse(node.source(), "this must be true or false", "Use no quotes.");
           settings.wants_driver = node.as_boolean()->get();
         }},
        {"environment", [&] {
           for (const auto& [name, value] : table(node, key))
             settings.environment[std::string(name.str())] = text(value);
         }}};
    if (const auto setter = setters.find(key); setter != setters.end()) return setter->second();
    Words keys;
    for (const auto& [name, setter] : setters) keys.push_back(name);
    const std::string guess = nearest(key, keys);
    refuse(node.source(), fmt::format("unknown key '{}'", key),
           guess.empty() ? fmt::format("The keys are {}.", fmt::join(keys, ", "))
                         : fmt::format("Did you mean {}?", guess));
  }

 private:
  const fs::path& path_;
};

/// In the file's order, with keys in lower case.
std::vector<std::pair<std::string, const toml::node*>> entries_of(const toml::table& table) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(to_lower(key.str()), &node);
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.second->source().begin.line; });
  return entries;
}

fs::path users_file() {
  if (std::string named = environment_value("ASSAY_TOOLCHAINS"); !named.empty()) return named;
  const std::string config = environment_value("XDG_CONFIG_HOME");
  const fs::path folder = config.empty() ? fs::path(environment_value("HOME")) / ".config" : fs::path(config);
  const fs::path file = folder / "assay" / "toolchains.toml";
  std::error_code ignored;
  return fs::exists(file, ignored) ? file : fs::path();
}

}  // namespace

std::string ToolchainRequest::name() const {
  return preset->settings.preset + (version.empty() ? "" : "-" + version) + (isa.empty() ? "" : "-" + isa);
}

Presets Presets::load() {
  Presets presets;
  for (const fs::path& file : {project_folder() / "harness/toolchain/presets.toml", users_file()}) {
    if (!file.empty()) presets.read(read_file(file, mebibyte), file);
  }
  return presets;
}

void Presets::read(std::string_view text, const fs::path& path) {
  const Fields fields(path);
  const toml::table file = parse_toml(text, path, "This file is TOML; docs/toolchains.md has an example.");
  const toml::node* listed = nullptr;
  for (const auto& [name, node] : entries_of(file)) {
    if (name == "all") {
      listed = node;
      continue;
    }
    if (!RE2::FullMatch(name, "[a-z][a-z0-9_]*(?:-[a-z][a-z0-9_]*)*")) {
      fields.refuse(node->source(), fmt::format("'{}' cannot name a preset", name),
                    "Use words of letters and digits that start with a letter, joined by hyphens.");
    }
    const auto entries = entries_of(fields.table(*node, name));
    const Preset* base = find(name);
    for (const auto& [key, value] : entries) {
      if (key != "base") continue;
      base = find(to_lower(fields.text(*value)));
      if (base == nullptr) {
        fields.refuse(value->source(), fmt::format("there is no preset {} yet", fields.text(*value)),
                      "Name a bundled preset, or one that stands higher in this file.");
      }
    }
    Preset preset = base == nullptr ? Preset() : *base;
    preset.settings.preset = name;
    for (const auto& [key, value] : entries) fields.set(preset, key, *value);
    if (preset.compiler.empty()) {
      fields.refuse(node->source(), fmt::format("{} has no compiler", name), "Give it a compiler or a base.");
    }
    if (const Preset* old = find(name)) {
      presets_[old - presets_.data()] = std::move(preset);
    } else {
      presets_.push_back(std::move(preset));
      all_.push_back(name);
    }
  }
  if (listed == nullptr) return;
  all_ = fields.list(*listed);
  for (std::string& name : all_) {
    name = to_lower(name);
    try {
      parse(replace_all(name, "-*", ""));
    } catch (const Error& error) {
      fields.refuse(listed->source(), error.what(), error.hint());
    }
  }
}

ToolchainRequest Presets::parse(std::string_view name) const {
  const std::string given = to_lower(trim(name));
  ToolchainRequest request{.preset = find(given)};
  if (request.preset != nullptr) return request;
  static const RE2 parts(
      fmt::format(R"((.+?)(?:-(\d+(?:\.\d+)?))?(?:-({}))?)", fmt::join(forcible_isas, "|")));
  std::string stem;
  if (RE2::FullMatch(given, parts, &stem, &request.version, &request.isa)) request.preset = find(stem);
  if (request.preset != nullptr) return request;

  Words names;
  for (const Preset& preset : presets_) {
    names.push_back(preset.settings.preset);
    for (const std::string& isa : forcible_isas) names.push_back(preset.settings.preset + "-" + isa);
  }
  const std::string guess = nearest(given, names);
  throw Error(
      fmt::format("unknown toolchain '{}'", name),
      (guess.empty() ? "" : fmt::format("Did you mean {}? ", guess)) + "`assay toolchains` lists them.");
}

const Preset* Presets::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(presets_, [&](const Preset& preset) { return preset.settings.preset == name; });
  return found == presets_.end() ? nullptr : &*found;
}

std::vector<std::string> packages_for(std::vector<std::string> packages, const std::string& version) {
  // Debian names its packages by the major version alone.
  const std::string dashed = version.empty() ? "" : "-" + version.substr(0, version.find('.'));
  const std::string pinned = version.empty() ? "" : "=" + version;
  for (std::string& package : packages) {
    package = replace_all(std::move(package), "{-version}", dashed);
    package = replace_all(std::move(package), "{=version}", pinned);
  }
  return packages;
}

}  // namespace assay
