#pragma once

#include <exception>

namespace assay {

/// Thrown by every wait once an interrupt has come, so that each owner ends its processes.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP interrupt instead of killing. A second one kills.
void catch_interrupts();

/// Interrupts the waits of all threads.
void interrupt();
void throw_if_interrupted();

/// Readable once an interrupt has come.
int interrupt_descriptor();

}  // namespace assay
