#pragma once

#include <span>
#include <string_view>

namespace assay {

struct Asset {
  std::string_view name;
  std::string_view text;
};

/// The files of reports/assets/, by name. cmake/embed.cmake defines this at build time.
std::span<const Asset> assets();

}  // namespace assay
