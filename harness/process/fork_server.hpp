#pragma once

#include <memory>
#include <string>

#include "harness/process/worker.hpp"

namespace assay {

/// The parent of all workers: the one process that imports PyTorch. It starts at its first use,
/// which must be on a thread that outlives it, and takes every descendant with it as it ends.
class ForkServer {
 public:
  /// Calls `module:function` of the Python package, and throws an Error if that fails.
  Json call(const std::string& function, const Json& arguments);

  /// Imports PyTorch unless that is done, and returns {"torch": VERSION, "python": VERSION}.
  const Json& import_pytorch(const std::string& device, const fs::path& cache);

  std::unique_ptr<Worker> fork() { return worker().fork(); }

  /// $ASSAY_HOST, or the assay-host beside this program.
  static fs::path program();

 private:
  Worker& worker();

  StrayCatcher strays_;
  std::unique_ptr<Worker> worker_;
  Json versions_;
};

/// The folder that holds the Python package.
fs::path python_folder();

}  // namespace assay
