#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <variant>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/process.hpp"

namespace assay {

/// Why a worker gave no further message. It is dead by then.
struct Death {
  bool timed_out = false;
  std::string cause;  ///< completes "the worker ..."
};

/// A worker died while it was idle, so no test is to blame.
class LostWorker : public Error {
  using Error::Error;
};

/// A process that runs assay-host: the host itself, or a fork of a worker. It dies with this object.
///
/// A message is a line. "fork" (with two descriptors) and "reap PID" are answered by a number.
/// {"call": "module:function", "arguments": {...}} is answered by events, {"event": NAME, ...}, of
/// which the last is "reply" or "error". The event "need" waits for an answer.
class Worker {
 public:
  explicit Worker(const Command& server);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// A copy of this worker, which must be idle and outlive the copy. Several threads may fork one worker.
  std::unique_ptr<Worker> fork();

  void request(const std::string& function, const Json& arguments);
  void answer(const Json& value);

  /// The next event. The event "error" is thrown as an Error. A worker that stays silent past the
  /// deadline, or floods its output, is killed.
  std::variant<Json, Death> next(Clock::time_point deadline);

  /// Makes a request, passes over its events, and returns the reply's value.
  std::variant<Json, Death> call(const std::string& function, const Json& arguments, Duration limit);

  /// What it has printed since this was last called.
  std::string take_output();

 private:
  explicit Worker(Worker* parent);

  std::variant<std::string, Death> next_line(Clock::time_point deadline);
  void send(const std::string& line, std::span<const int> descriptors = {});
  int ask_for_number(const std::string& line, std::span<const int> descriptors = {});

  /// Kills it with all that it started, and returns its wait status.
  int end();

  Worker* parent_ = nullptr;
  pid_t pid_ = 0;
  Descriptor socket_;
  Descriptor far_socket_;
  Capture output_;
  std::string unread_;
  std::mutex asking_;
};

}  // namespace assay
