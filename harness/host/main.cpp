// assay-host PACKAGE_FOLDER [INTERPRETER]: embeds Python and serves the assay command on descriptor 3.
// harness/collect/worker.hpp is the other end, and describes the messages.
#include <fcntl.h>
#include <pybind11/embed.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "harness/host/channel.hpp"

namespace assay {
namespace {

namespace py = pybind11;

void start_python(const char* interpreter) {
  PyPreConfig locale;
  PyPreConfig_InitPythonConfig(&locale);
  locale.utf8_mode = 1;
  Py_PreInitialize(&locale);

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.parse_argv = 0;
  config.install_signal_handlers = 0;
  config.buffered_stdio = 0;  // What a case printed must survive its crash.
  config.faulthandler = 1;
  // Python finds its packages from here, and Inductor starts its probes with it.
  PyConfig_SetBytesString(&config, &config.executable, interpreter);
  // Never finalised: that would only run the destructors of all PyTorch.
  py::initialize_interpreter(&config, 0, nullptr, false);
}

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

[[noreturn]] void serve(const char* package_folder, bool is_from_wheel) {
  // A wheel's is site-packages, which is on the path already and must stay behind the standard library.
  if (!is_from_wheel) py::module_::import("sys").attr("path").attr("insert")(0, package_folder);
  const py::object handle = py::module_::import("assay.service").attr("handle");
  for (;;) {
    const std::string message = channel().receive();
    if (message == "fork") {
      fork_worker();
    } else if (message.starts_with("reap ")) {
      reap(std::stoi(message.substr(5)));
    } else {
      handle(message);
    }
  }
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || ::fcntl(3, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("assay-host is started by the assay command\n", stderr);
    return 2;
  }
  try {
    const bool is_from_wheel = argc == 3;  // See harness/python/assay/wheel_host.py.
    assay::start_python(is_from_wheel ? argv[2] : ASSAY_PYTHON);
    assay::serve(argv[1], is_from_wheel);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  ::_exit(2);
}
