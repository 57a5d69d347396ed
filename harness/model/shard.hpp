#pragma once

#include <span>
#include <string>
#include <vector>

namespace assay {

struct Shard {
  size_t index = 1;  ///< from 1
  size_t count = 1;

  /// "K/N", or "" for the whole. Throws an Error for anything else.
  static Shard parse(const std::string& text);

  /// Which tests are this shard's, given the case of each. A case stays whole, the shards get as nearly
  /// the same number of tests as that allows, and neighbours go to different ones.
  std::vector<bool> members(std::span<const std::string> cases) const;
};

}  // namespace assay
