#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace assay {

/// A wrong call, bad input or a broken environment: it ends the command with status 2.
/// A test's failure is data, never one of these.
class Error : public std::runtime_error {
 public:
  /// `cause` says what is wrong and `hint` what to do about it.
  explicit Error(const std::string& cause, std::string hint = "")
      : std::runtime_error(cause), hint_(std::move(hint)) {}

  const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

}  // namespace assay
