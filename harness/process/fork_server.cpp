#include "harness/process/fork_server.hpp"

#include <fmt/format.h>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

void refuse_launchers_variables() {
  for (const char* variable : {"ASSAY_PYTHON", "ASSAY_TORCH"}) {
    if (environment_value(variable).empty()) continue;
    throw Error(
        fmt::format("{} is set, but an installed assay tests the PyTorch of its own Python", variable),
        "Unset it. For another PyTorch, install assay beside that one, or use a checkout's ./assay.");
  }
}

/// Only the Python that a wheel was installed for knows where pip put the package.
fs::path folder_from_wheel() {
  const Completed host = run_program({{ForkServer::program(), "--package-folder"}}, Duration(600));
  const auto lines = split_lines(host.output);
  if (host.succeeded() && !lines.empty()) return lines.back();
  throw Error(fmt::format("{} {}: {}", ForkServer::program().string(), describe_status(host.status),
                          trim(host.output)),
              "Install assay again.");
}

}  // namespace

void ForkServer::refuse_death(const Death& death, std::string_view request) {
  throw Error(fmt::format("Python {} in {}\n{}", death.cause, request, trim(worker().take_output())),
              "Check that this Python can import PyTorch, or unset ASSAY_PYTHON.");
}

const Versions& ForkServer::import_pytorch(const std::string& device, const fs::path& cache) {
  if (versions_.torch.empty()) {
    make_folder(cache / "inductor");
    versions_ = call(request::ImportPyTorch{device, cache / "inductor"});
  }
  return versions_;
}

fs::path ForkServer::program() {
  const std::string named = environment_value("ASSAY_HOST");
  const fs::path path =
      named.empty() ? fs::canonical("/proc/self/exe").parent_path() / "assay-host" : fs::path(named);
  if (!fs::exists(path)) {
    throw Error(fmt::format("the Python host {} is missing", path.string()),
                is_installed() ? "Install assay again."
                               : "Start assay through ./assay, or build the target assay-host.");
  }
  return path;
}

Worker& ForkServer::worker() {
  if (!worker_) {
    Command command{.words = {program(), python_folder()}};
    // Sets iterate in one order on every run, so Inductor emits the same code.
    command.environment["PYTHONHASHSEED"] = "0";
    // What a case printed must survive its crash. The fork server puts the user's values back once it has
    // started, for the programs that a case may start.
    Json users;
    for (const char* variable : {"PYTHONUNBUFFERED", "PYTHONFAULTHANDLER", "PYTHONUTF8"}) {
      users[variable] = environment_value(variable);
      command.environment[variable] = "1";
    }
    command.environment["ASSAY_USERS_VARIABLES"] = to_text(users);
    if (is_installed()) {
      refuse_launchers_variables();
      command.environment["PYTHONDONTWRITEBYTECODE"] = "1";
    }
    worker_ = std::make_unique<Worker>(command);
    call(request::Hello());
  }
  return *worker_;
}

fs::path python_folder() {
  static const fs::path bundled = project_folder() / "harness" / "python";
  static const fs::path folder = fs::exists(bundled) || !is_installed() ? bundled : folder_from_wheel();
  return folder;
}

}  // namespace assay
