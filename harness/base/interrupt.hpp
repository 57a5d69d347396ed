#pragma once

#include <array>
#include <atomic>
#include <exception>

#include "harness/base/descriptor.hpp"

namespace assay {

/// Thrown by a wait after a signal or a cancellation, so that each owner ends its processes.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP interrupt the waits of all threads. A second one kills.
void catch_interrupts();

/// Interrupts the waits of the threads that follow it, and of no others.
class Cancellation {
 public:
  /// While this lives, the calling thread follows that cancellation, or with null none.
  class Scope {
   public:
    explicit Scope(const Cancellation* followed);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Cancellation* outer_;
  };

  Cancellation();

  /// Safe in a signal handler.
  void cancel();
  bool is_cancelled() const { return cancelled_; }

  /// Readable once it is cancelled.
  int descriptor() const { return wake_up_.get(); }

 private:
  std::atomic<bool> cancelled_{false};
  Descriptor wake_up_;
};

void throw_if_interrupted();

/// One of them is readable once this thread is interrupted. One may be -1.
std::array<int, 2> interrupt_descriptors();

}  // namespace assay
