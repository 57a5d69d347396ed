#include "harness/process/worker.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "harness/base/error.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/machine.hpp"
#include "harness/base/terminal.hpp"

namespace assay {
namespace {

constexpr size_t most_output = 64 * mebibyte;
constexpr Duration time_to_fork{120};
constexpr Duration between_memory_checks{0.1};

/// A worker past it is killed, before the machine starts to swap or the system picks a victim.
size_t most_memory() {
  static const size_t bytes = [] {
    const std::string given = environment_value("ASSAY_MEMORY_LIMIT");
    if (given.empty()) return std::max(usable_memory() / 10 * 9, 2048 * mebibyte);
    if (size_t count = 0; RE2::FullMatch(given, R"(([1-9]\d{0,8}))", &count)) return count * mebibyte;
    throw Error(fmt::format("ASSAY_MEMORY_LIMIT is '{}'", given), "Give a number of MiB, such as 8192.");
  }();
  return bytes;
}

}  // namespace

Worker::Worker(Worker* parent) : parent_(parent) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(fmt::format("cannot make a socket: {}", std::strerror(errno)),
                "Lower -j, or raise `ulimit -n`.");
  }
  socket_ = Descriptor(ends[0]);
  far_socket_ = Descriptor(ends[1]);
}

Worker::Worker(const Command& server) : Worker(nullptr) {
  pid_ = spawn(server, output_.take_writer(), far_socket_);
  far_socket_.close();
}

Worker::~Worker() {
  try {
    end();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // It is killed all the same, and the StrayCatcher reaps it.
  }
}

std::unique_ptr<Worker> Worker::fork() {
  std::unique_ptr<Worker> child(new Worker(this));
  child->shows_output_ = shows_output_;
  const Descriptor writer = child->output_.take_writer();
  const int answer = ask_for_number("fork", std::array{child->far_socket_.get(), writer.get()});
  if (answer < 0) {
    throw Error(fmt::format("cannot fork a worker: {}", std::strerror(-answer)),
                "Lower -j, or free some memory.");
  }
  child->pid_ = answer;
  child->far_socket_.close();
  return child;
}

void Worker::send(const Request& request) {
  send_line(to_text(std::visit([](const auto& message) { return envelope_of(message); }, request)));
}

void Worker::answer(const Json& value) { send_line(to_text(value)); }

std::variant<Json, Death> Worker::next_envelope(Clock::time_point deadline) {
  auto line = next_line(deadline);
  if (auto* death = std::get_if<Death>(&line)) return std::move(*death);
  Json envelope = parse_json(std::get<std::string>(line));
  if (envelope.contains("type") && envelope["type"].is_string() && envelope.contains("body")) return envelope;
  end();
  return Death{.cause = "wrote to a descriptor that belongs to the harness"};
}

std::variant<TimedEvent, Death> Worker::next(Clock::time_point deadline) {
  auto message = next_envelope(deadline);
  if (auto* death = std::get_if<Death>(&message)) return std::move(*death);
  const Json& envelope = std::get<Json>(message);
  Event event = read_event(envelope);
  if (const auto* failure = std::get_if<event::Failed>(&event)) throw Error(failure->cause, failure->hint);
  return TimedEvent{std::move(event), envelope.value("clock", 0.0)};
}

std::variant<event::Reply, Death> Worker::reply_to(const Request& request, Duration limit) {
  const auto deadline = deadline_after(limit);
  send(request);
  for (;;) {
    auto message = next(deadline);
    if (auto* death = std::get_if<Death>(&message)) return std::move(*death);
    if (auto* reply = std::get_if<event::Reply>(&std::get<TimedEvent>(message).event))
      return std::move(*reply);
  }
}

size_t Worker::memory() const {
  size_t total = 0;
  size_t resident = 0;
  size_t mapped = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid_)) >> total >> resident >> mapped;
  return (resident - std::min(mapped, resident)) * ::getpagesize();
}

std::string Worker::take_output() {
  read_output();
  return std::exchange(shown_, {}) + output_.take();
}

void Worker::read_output() {
  output_.read();
  if (!shows_output_) return;
  const std::string text = output_.take();
  print(text);
  std::fflush(stdout);
  shown_ += text;
  if (shown_.size() > Capture::usual_size) shown_.erase(0, shown_.size() - Capture::usual_size);
}

std::variant<std::string, Death> Worker::next_line(Clock::time_point deadline) {
  while (unread_.find('\n') == std::string::npos) {
    if (pid_ == 0) return Death{.cause = "has ended"};
    if (Clock::now() >= deadline) {
      end();
      return Death{.timed_out = true, .cause = "ran out of time"};
    }
    wait_for_input({socket_.get(), output_.descriptor()},
                   std::min(deadline, deadline_after(between_memory_checks)));
    if (parent_ != nullptr && memory() > most_memory()) {
      end();
      return Death{.cause = fmt::format("took more than {} MiB of memory (ASSAY_MEMORY_LIMIT)",
                                        most_memory() / mebibyte),
                   .out_of_memory = true};
    }
    read_output();
    if (output_.size() > most_output) {
      end();
      return Death{.cause = fmt::format("flooded its output with more than {} MiB", most_output / mebibyte)};
    }
    std::array<char, 65536> buffer;
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0) {
      unread_.append(buffer.data(), count);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      const int status = end();
      return Death{.cause = describe_status(status), .signal = signal_in(status)};
    }
  }
  const size_t length = unread_.find('\n');
  std::string line = unread_.substr(0, length);
  unread_.erase(0, length + 1);
  return line;
}

/// A worker that has died cannot be written to. Reading from it then says how it died.
void Worker::send_line(const std::string& line, std::span<const int> descriptors) {
  std::string text = line + '\n';
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control{};
  for (size_t sent = 0; sent < text.size();) {
    iovec part{text.data() + sent, text.size() - sent};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    if (sent == 0 && !descriptors.empty()) {
      header.msg_control = control.data();
      header.msg_controllen = control.size();
      cmsghdr* rights = CMSG_FIRSTHDR(&header);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
      std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    }
    const ssize_t count = ::sendmsg(socket_.get(), &header, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    sent += std::max<ssize_t>(count, 0);
  }
}

int Worker::ask_for_number(const std::string& line, std::span<const int> descriptors) {
  const std::lock_guard lock(asking_);
  // An answer that is left unread would be taken for the next one. So a cancelled run waits for it, and after
  // a signal nothing more is asked.
  const Cancellation::Scope to_the_end(nullptr);
  throw_if_interrupted();
  send_line(line, descriptors);
  const auto answer = next_line(deadline_after(time_to_fork));
  if (const auto* death = std::get_if<Death>(&answer)) {
    throw LostWorker(fmt::format("a process that holds PyTorch {}", death->cause),
                     "Run again; if memory is short, with a lower -j.");
  }
  return std::stoi(std::get<std::string>(answer));
}

int Worker::end() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return 0;
  if (parent_ == nullptr) return finish_process(pid).first;
  ::kill(-pid, SIGKILL);
  return parent_->ask_for_number(fmt::format("reap {}", pid));
}

}  // namespace assay
