#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/descriptor.hpp"

namespace assay {

/// This process's line to the assay command: a socket that carries a message a line.
/// A process whose command has gone has nothing left to do, so a closed line ends it.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  void send(std::string_view message);
  std::string receive();

  /// The descriptors that came with the messages so far.
  std::vector<Descriptor> take_descriptors() { return std::exchange(descriptors_, {}); }

 private:
  Descriptor socket_;
  std::string unread_;
  std::vector<Descriptor> descriptors_;
};

/// The one channel of this process. A forked worker replaces it with its own.
Channel& channel();

}  // namespace assay
