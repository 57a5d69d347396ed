#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/compile/kernel.hpp"

namespace assay {

/// A kernel's source, split where a precompiled header can take over.
struct KernelParts {
  std::string includes;  ///< the #include lines that it opens with
  std::string body;      ///< the whole source with those lines left blank, so that no line moves
  bool self_contained;   ///< the body is one function, which can neither help nor harm its neighbours
  bool includes_more;    ///< the body has an #include of its own
};

KernelParts split_kernel(std::string_view source);

/// Inductor spells two loop pragmas by the family of the compiler. This gives source that was emitted
/// for gcc the spelling of `family`, line for line, so that both can share one run of the code generator.
std::string source_for(std::string_view family, std::string source);

struct UnitMember {
  std::string symbol;
  std::string body;
  std::vector<std::string> argument_types;
};

/// One source file that exports each member under its symbol; see `Built`. It expects the includes
/// to come from the command line.
std::string translation_unit(std::span<const UnitMember> members);

}  // namespace assay
