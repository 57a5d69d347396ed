#include "harness/shadow/inbox.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "harness/base/text.hpp"

namespace assay {
namespace {

Descriptor listen_in(const fs::path& folder) {
  // By way of the descriptor, since a socket's path may have only 107 bytes.
  const Descriptor place(::open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/socket", place.get());
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw Error(fmt::format("cannot make a socket in {}: {}", folder.string(), std::strerror(errno)),
                "Set TMPDIR to a folder on a local disk.");
  }
  return socket;
}

/// Nothing if the sender died before the line's end.
std::optional<std::string> receive_line(const Descriptor& connection) {
  std::string line;
  std::array<char, 65536> buffer;
  while (!line.ends_with('\n')) {
    wait_for_input({connection.get()}, Clock::time_point::max());
    const ssize_t count = ::read(connection.get(), buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    line.append(buffer.data(), count);
  }
  return line;
}

/// A script, and no link, so that `PYTHONPATH=src python train.py` in a shell script keeps the hook.
void write_python_commands(const fs::path& folder, const ProgramPython& python) {
  const std::string script = fmt::format(
      "#!/bin/sh\nhook={}\n"
      "case $PYTHONPATH in \"$hook\" | \"$hook\":*) ;; *) export "
      "PYTHONPATH=\"$hook${{PYTHONPATH:+:$PYTHONPATH}}\" ;; esac\n"
      "exec {} \"$@\"\n",
      shell_quote(python.hook), shell_quote(python.python));
  for (const char* name : {"python", "python3"}) {
    write_file(folder / name, script);
    fs::permissions(folder / name, fs::perms::owner_all);
  }
}

}  // namespace

Inbox::Inbox(const ProgramPython& python, ShadowSettings settings, Build build)
    : socket_(listen_in(folder())), build_(std::move(build)), environment_(python.environment) {
  settings.packages = python.packages;
  write_file(folder() / "settings.json", to_text(settings));
  write_python_commands(folder() / "bin", python);
  const std::string modules = environment_value("PYTHONPATH");
  environment_["ASSAY_SHADOW"] = fs::absolute(folder());
  environment_["PYTHONPATH"] = modules.empty() ? python.hook : python.hook + ":" + modules;
  // The last folder has that Python's torchrun and pytest.
  environment_["PATH"] =
      fmt::format("{}:{}:{}", fs::absolute(folder() / "bin").string(), environment_value("PATH"),
                  fs::path(python.python).parent_path().string());
}

std::optional<Inbox::Heard> Inbox::take() {
  while (const Descriptor connection{::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    const auto line = receive_line(connection);
    if (!line) continue;
    const Json envelope = parse_json(*line);
    const TimedEvent timed{read_event(envelope), envelope.at("clock")};
    const std::string test = envelope.at("test");
    TestRecord& record = records_[test];
    // The time between two calls is the program's. Another process has another clock.
    if (record.stage == Stage::eager || timed.clock < record.clock) record.clock = -1;
    record.absorb(timed);
    if (const auto* need = std::get_if<event::NeedKernel>(&timed.event)) {
      if (build_) build_(record);
      const std::string answer = to_text(record.hand_over(need->key).value_or(Json()));
      ::send(connection.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    }
    return Heard{test, timed.event};
  }
  return std::nullopt;
}

bool is_in_compiled_call(const TestRecord& record) {
  return record.stage == Stage::codegen || record.stage == Stage::run;
}

void skip_if_nothing_compared(TestRecord& record) {
  if (!record.sizes.empty() || record.is_settled()) return;
  record.skip_reason = !record.unchecked.empty() ? "nothing was compared, as " + record.unchecked[0].why
                       : record.calls_made > 0   ? "none of its calls was compared"
                                                 : "it made no compiled call";
}

}  // namespace assay
