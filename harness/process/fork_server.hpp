#pragma once

#include <memory>
#include <string>

#include "harness/process/worker.hpp"

namespace assay {

/// The parent of all workers: the one process that imports PyTorch. It starts at its first use,
/// which must be on a thread that outlives it, and takes every descendant with it as it ends.
class ForkServer {
 public:
  /// Throws an Error if the request fails.
  template <typename Asked>
  typename Asked::Answer call(const Asked& request) {
    auto reply = worker().call(request, Duration(1800));
    if (const auto* death = std::get_if<Death>(&reply)) refuse_death(*death, Asked::message_name);
    return std::get<0>(std::move(reply));
  }

  /// Imports PyTorch unless that is done.
  const Versions& import_pytorch(const std::string& device, const fs::path& cache);
  bool has_pytorch() const { return !versions_.torch.empty(); }

  std::unique_ptr<Worker> fork() { return worker().fork(); }

  /// What it and its workers print is also shown, as it comes.
  void show_output() { worker().show_output(); }

  /// $ASSAY_HOST, or the assay-host beside this program.
  static fs::path program();

 private:
  Worker& worker();
  [[noreturn]] void refuse_death(const Death& death, std::string_view request);

  StrayCatcher strays_;
  std::unique_ptr<Worker> worker_;
  Versions versions_;
};

/// The folder that holds the Python package.
fs::path python_folder();

}  // namespace assay
