#include "harness/collect/host.hpp"

#include <fmt/format.h>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {

Json Host::call(const std::string& function, const Json& arguments) {
  auto reply = worker().call(function, arguments, Duration(1800));
  if (const auto* death = std::get_if<Death>(&reply)) {
    throw Error(fmt::format("Python {} in {}\n{}", death->cause, function, trim(worker().take_output())),
                "Check that this Python can import PyTorch, or unset ASSAY_PYTHON.");
  }
  return std::get<Json>(reply);
}

const Json& Host::import_pytorch(const std::string& device, const fs::path& cache) {
  if (versions_.is_null()) {
    make_folder(cache / "inductor");
    versions_ = call("assay.startup:import_pytorch", {{"device", device}, {"scratch", cache / "inductor"}});
  }
  return versions_;
}

fs::path Host::program() {
  const std::string named = environment_value("ASSAY_HOST");
  const fs::path path =
      named.empty() ? fs::canonical("/proc/self/exe").parent_path() / "assay-host" : fs::path(named);
  if (!fs::exists(path)) {
    throw Error(fmt::format("the Python host {} is missing", path.string()),
                "Start assay through ./assay, or build the target assay-host.");
  }
  return path;
}

Worker& Host::worker() {
  if (!worker_) {
    // Sets iterate in one order on every run, and so Inductor emits the same code.
    const Command command{.words = {program(), python_folder()}, .environment = {{"PYTHONHASHSEED", "0"}}};
    worker_ = std::make_unique<Worker>(command);
  }
  return *worker_;
}

fs::path python_folder() { return project_folder() / "harness" / "python"; }

}  // namespace assay
