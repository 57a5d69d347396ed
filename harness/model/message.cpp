#include "harness/model/message.hpp"

#include <re2/re2.h>

namespace assay {

bool says_little(const Finding& finding) {
  return finding.message.empty() || finding.kind == Kind::mismatch || finding.kind == Kind::timeout ||
         (finding.kind == Kind::crash && !finding.signal.empty());
}

std::string without_location(std::string message) {
  static const RE2 location(R"(^\S+:\d+(:\d+)?: +((fatal )?error: +)?)");
  RE2::Replace(&message, location, "");
  return message;
}

std::string without_particulars(std::string message) {
  static const RE2 particular(R"(\S*/\S+/|\b0x[0-9a-f]+|\b(cpp|triton)_\w*fused\w*|)"
                              R"(\b(tmp|tmp_acc|buf|arg|in_ptr|out_ptr|in_out_ptr|ks|graph|s|u|x|)\d\w*)");
  RE2::GlobalReplace(&message, particular, "#");
  return message;
}

}  // namespace assay
