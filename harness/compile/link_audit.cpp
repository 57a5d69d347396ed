#include "harness/compile/link_audit.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

void add_use(std::vector<SymbolUse>& uses, const std::string& name, const std::string& function) {
  constexpr std::string_view through_table = "__imp_";
  const bool imported = name.starts_with(through_table);
  const std::string symbol = name.substr(imported ? through_table.size() : 0);
  if (std::ranges::count(uses, symbol, &SymbolUse::symbol) == 0) uses.push_back({symbol, function, imported});
}

}  // namespace

std::vector<SymbolUse> unresolved_symbols(std::string_view linker_output) {
  static const RE2 heading("[Ii]n function [`'](.+)':$");
  static const RE2 unresolved("(?:undefined reference to [`'](.+)'|undefined symbol: (.+))$");
  static const RE2 referrer(R"(^>>> .*\.o(?:bj)?:\((.+)\)$)");
  std::vector<SymbolUse> uses;
  std::string function;
  for (const auto view : split_lines(linker_output)) {
    const std::string line(view);
    std::string by_ld;
    std::string by_lld;
    if (RE2::PartialMatch(line, heading, &function)) continue;
    if (RE2::PartialMatch(line, unresolved, &by_ld, &by_lld)) {
      add_use(uses, by_ld + by_lld, function);
    } else if (!uses.empty() && uses.back().function.empty()) {
      RE2::PartialMatch(line, referrer, &uses.back().function);
    }
  }
  return uses;
}

std::vector<SymbolUse> shim_calls(std::string_view disassembly) {
  static const RE2 label("[0-9a-f]+ <(.+)>:");
  static const RE2 relocation(R"(IMAGE_REL_\w+\s+(?:\.refptr\.)?((?:__imp_)?aoti_torch_\w+))");
  std::vector<SymbolUse> uses;
  std::string function;
  for (const auto view : split_lines(disassembly)) {
    const std::string line(view);
    std::string name;
    if (!RE2::FullMatch(line, label, &function) && RE2::PartialMatch(line, relocation, &name)) {
      add_use(uses, name, function);
    }
  }
  return uses;
}

bool declares_export(std::string_view preprocessed, const std::string& function) {
  return RE2::PartialMatch(std::string(preprocessed),
                           fmt::format(R"(dllexport[^;{{}}]*\b{}\s*\()", RE2::QuoteMeta(function)));
}

bool lists_symbol(std::string_view listing, const std::string& symbol) {
  const size_t parameters = symbol.find('(');
  return contains(listing,
                  " " + (parameters == std::string::npos ? symbol + "\n" : symbol.substr(0, parameters + 1)));
}

std::string describe_unresolved(const SymbolUse& use) {
  return fmt::format("undefined symbol {}{}{}", use.symbol, use.function.empty() ? "" : ", used in ",
                     use.function);
}

}  // namespace assay
