#include "harness/process/server/serving.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "harness/process/server/channel.hpp"

namespace assay {
namespace {

/// The child takes the channel and the output pipe that came with the request, and serves on.
void fork_worker() {
  auto descriptors = channel().take_descriptors();
  PyOS_BeforeFork();
  const pid_t child = ::fork();
  if (child != 0) {
    const int answer = child < 0 ? -errno : child;
    PyOS_AfterFork_Parent();
    if (child > 0) ::setpgid(child, child);
    channel().send(std::to_string(answer));
    return;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Where memory runs out, the system is to pick a worker, and never the host or another program.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  channel() = Channel(std::move(descriptors.at(0)));
  ::dup2(descriptors.at(1).get(), STDOUT_FILENO);
  ::dup2(descriptors.at(1).get(), STDERR_FILENO);
  PyOS_AfterFork_Child();
}

void reap(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  channel().send(std::to_string(status));
}

}  // namespace

std::string receive_line() {
  for (;;) {
    std::string line = channel().receive();
    if (line == "fork") {
      fork_worker();
    } else if (line.starts_with("reap ")) {
      reap(std::stoi(line.substr(5)));
    } else {
      return line;
    }
  }
}

void serve(const pybind11::function& handle) {
  try {
    if (::fcntl(3, F_SETFD, FD_CLOEXEC) != 0)
      throw std::runtime_error("assay-host is started by the assay command");
    for (;;) handle(receive_line());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  // Python is never finalised: that would only run the destructors of all PyTorch.
  ::_exit(2);
}

}  // namespace assay
