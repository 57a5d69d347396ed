#pragma once

#include "harness/execute/test_record.hpp"

namespace assay {

/// One request to a worker about one test, from the asking to the reply or the worker's death.
class Exchange {
 public:
  enum class State { replied, died, waiting_for_kernel };

  Exchange(Worker& worker, TestRecord& record, const std::string& function, const Json& arguments,
           Duration timeout);

  /// Takes in events until the worker is done, or needs a kernel that is not built yet. The time
  /// between calls does not count toward the timeout.
  State advance();

  const Json& reply() const { return reply_; }

 private:
  bool hand_over_kernel();

  Worker& worker_;
  TestRecord& record_;
  Duration timeout_;
  Duration time_left_;
  std::string needed_;
  Json reply_;
};

}  // namespace assay
