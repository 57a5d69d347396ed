#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <variant>

#include "harness/base/process.hpp"
#include "harness/protocol/requests.hpp"

namespace assay {

/// Why a worker gave no further message. It is dead by then.
struct Death {
  bool timed_out = false;
  std::string cause;  ///< completes "the worker ..."
  std::string signal;
  bool out_of_memory = false;
};

struct TimedEvent {
  Event event;
  double clock = 0;  ///< the CPU time of the process
};

/// A worker died while it was idle, so no test is to blame.
class LostWorker : public Error {
  using Error::Error;
};

/// A Python process that speaks the protocol: the fork server, or a fork of a worker. It dies with this
/// object.
class Worker {
 public:
  explicit Worker(const Command& server);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// A copy of this worker, which must be idle and outlive the copy. Several threads may fork one worker.
  std::unique_ptr<Worker> fork();

  void send(const Request& request);

  /// Sends a line that is no request: what the process has asked for.
  void answer(const Json& value);

  /// The next event. `Failed` is thrown as an Error. A worker that stays silent past the deadline, or floods
  /// its output, is killed.
  std::variant<TimedEvent, Death> next(Clock::time_point deadline);

  /// The same for a process that has messages of its own: the next {"type": ..., "body": ...}.
  std::variant<Json, Death> next_envelope(Clock::time_point deadline);

  /// Makes a request, passes over its events, and returns its answer.
  template <typename Asked>
  std::variant<typename Asked::Answer, Death> call(const Asked& request, Duration limit) {
    auto reply = reply_to(request, limit);
    if (auto* death = std::get_if<Death>(&reply)) return std::move(*death);
    return decode_as<typename Asked::Answer>(std::get<event::Reply>(reply).value, Asked::message_name);
  }

  /// What it has printed since this was last called.
  std::string take_output();

  /// The bytes that are resident, less the files that it has mapped.
  size_t memory() const;

  /// What it and its later forks print is also shown, as it comes.
  void show_output() { shows_output_ = true; }

 private:
  explicit Worker(Worker* parent);

  std::variant<event::Reply, Death> reply_to(const Request& request, Duration limit);
  std::variant<std::string, Death> next_line(Clock::time_point deadline);
  void read_output();
  void send_line(const std::string& line, std::span<const int> descriptors = {});
  int ask_for_number(const std::string& line, std::span<const int> descriptors = {});

  /// Kills it with all that it started, and returns its wait status.
  int end();

  Worker* parent_ = nullptr;
  pid_t pid_ = 0;
  Descriptor socket_;
  Descriptor far_socket_;
  Capture output_;
  bool shows_output_ = false;
  std::string shown_;  ///< the end of what has been shown since `take_output`
  std::string unread_;
  std::mutex asking_;
};

}  // namespace assay
