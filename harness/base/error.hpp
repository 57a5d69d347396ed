#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace assay {

/// A wrong call, bad input or a broken environment: it ends the command with status 2.
/// A test's failure is data, never one of these.
class Error : public std::runtime_error {
 public:
  /// `cause` says what is wrong and `mend` what to do about it.
  explicit Error(const std::string& cause, std::string mend = "")
      : std::runtime_error(cause), mend_(std::move(mend)) {}

  const std::string& mend() const { return mend_; }

 private:
  std::string mend_;
};

}  // namespace assay
