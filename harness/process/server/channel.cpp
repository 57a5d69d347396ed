#include "harness/process/server/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace assay {

void Channel::send(std::string_view message) {
  const std::string line = std::string(message) + '\n';
  for (size_t sent = 0; sent < line.size();) {
    const ssize_t count = ::send(socket_.get(), line.data() + sent, line.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) ::_exit(1);
    sent += count;
  }
}

std::string Channel::receive() {
  while (unread_.find('\n') == std::string::npos) {
    std::array<char, 16384> data;
    std::array<int, 2> numbers{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof numbers)> control{};
    iovec part{data.data(), data.size()};
    msghdr header{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    const ssize_t count = ::recvmsg(socket_.get(), &header, MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) ::_exit(0);
    unread_.append(data.data(), count);
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&header)) {
      std::memcpy(numbers.data(), CMSG_DATA(rights), sizeof numbers);
      for (const int number : numbers) descriptors_.emplace_back(number);
    }
  }
  const size_t end = unread_.find('\n');
  std::string message = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return message;
}

Channel& channel() {
  static Channel instance{Descriptor(3)};
  return instance;
}

}  // namespace assay
