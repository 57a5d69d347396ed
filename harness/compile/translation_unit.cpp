#include "harness/compile/translation_unit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

std::string argument(const std::string& type, size_t position) {
  const char* member = type.ends_with('*')                                   ? "pointer"
                       : type.ends_with("float") || type.ends_with("double") ? "real"
                                                                             : "integer";
  return fmt::format("static_cast<{}>(slots[{}].{})", type, position, member);
}

}  // namespace

KernelParts split_kernel(std::string_view source) {
  KernelParts parts{};
  bool opening = true;
  for (const auto line : split_lines(source)) {
    opening = opening && (trim(line).empty() || trim(line).starts_with("#include"));
    if (!opening) {
      parts.body += line;
    } else if (!trim(line).empty()) {
      parts.includes.append(trim(line)).append("\n");
    }
    parts.body += '\n';
  }
  static const RE2 include(R"((?m)^\s*#\s*include)");
  static const RE2 directive(
      R"((?m)^\s*#\s*(?:include|define|undef|if|pragma\s+(?:GCC\s+)?(?:optimize|target|pack)))");
  const std::string_view code = trim(parts.body);
  parts.includes_more = RE2::PartialMatch(parts.body, include);
  parts.self_contained = code.starts_with("extern \"C\"") && code.find("\n}") + 2 == code.size() &&
                         !RE2::PartialMatch(parts.body, directive);
  return parts;
}

std::string source_for(std::string_view family, std::string source) {
  if (family != "clang") return source;
  return replace_all(replace_all(std::move(source), "#pragma GCC ivdep", ""), "#pragma GCC unroll",
                     "#pragma unroll");
}

std::string translation_unit(std::span<const UnitMember> members) {
  static const std::string support = read_file(project_folder() / "harness/compile/runtime/entry.hpp");
  std::string text = support;
  for (const auto& [symbol, body, types] : members) {
    std::vector<std::string> arguments;
    arguments.reserve(types.size());
    for (size_t position = 0; position < types.size(); ++position)
      arguments.push_back(argument(types[position], position));
    text += fmt::format(
        "#define kernel {0}_code\n#line 1 \"{0}\"\n{1}#line 1 \"{0}_entry\"\nASSAY_ENTRY({0}, "
        "kernel({2}))\n#undef kernel\n",
        symbol, body, fmt::join(arguments, ", "));
  }
  return text;
}

}  // namespace assay
