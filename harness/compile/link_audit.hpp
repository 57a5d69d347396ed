#pragma once

#include <string>
#include <string_view>
#include <vector>

// Reads what linkers and binary tools print, to say which symbol is at fault and who uses it.
namespace assay {

struct SymbolUse {
  std::string symbol;
  std::string function;   ///< the one that uses it; empty if the tool does not say
  bool imported = false;  ///< through a DLL's import table, as dllimport makes it

  bool operator==(const SymbolUse&) const = default;
};

/// The symbols that GNU ld or lld could not resolve, once each.
std::vector<SymbolUse> unresolved_symbols(std::string_view linker_output);

/// The aoti_torch_* functions that a Windows object uses, once each, by `objdump --disassemble --reloc`.
std::vector<SymbolUse> shim_calls(std::string_view disassembly);

/// Whether preprocessed source declares that function dllexport.
bool declares_export(std::string_view preprocessed, const std::string& function);

/// Whether `nm --demangle` lists the symbol. Parameters are not compared: their types differ by system.
bool lists_symbol(std::string_view listing, const std::string& symbol);

/// "undefined symbol foo, used in kernel".
std::string describe_unresolved(const SymbolUse& use);

}  // namespace assay
