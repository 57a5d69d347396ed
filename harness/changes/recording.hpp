#pragma once

#include <set>

#include "harness/changes/dependencies.hpp"
#include "harness/compile/builder.hpp"
#include "harness/execute/test_record.hpp"
#include "harness/store/owned_folder.hpp"

namespace assay {

/// What Python has reported, with each input as it is now. `since` is a time before Python read any of it.
std::vector<Dependency> observe_all(std::span<const event::Used> reports, WallTime since);

/// Writes down what each test of a run depends on. One thread at a time may use it.
class Recording {
 public:
  /// `start` has what the results that the run keeps depend on. `server_started` is when the fork server did.
  Recording(Dependencies start, const fs::path& cache, WallTime server_started);

  /// Once the output folder is the run's.
  void begin(OwnedFolder& folder);

  /// Before any test, and once nothing more happens in the fork server.
  void add_server(const event::Used& used);

  /// Before its result is written. `flags` are the ones that Inductor usually gives the toolchain, and
  /// `compiler` builds its C++ kernels.
  void add_test(const Test& test, const Toolchain& toolchain, const Toolchain& compiler, const Words& flags,
                const TestRecord& record, Builder& builder);

  void end(OwnedFolder& folder);

 private:
  std::vector<size_t> add_all(std::span<const Dependency> dependencies);
  size_t group_for_flags(const Toolchain& toolchain, const Words& flags);
  size_t group_for_header(const PrecompiledHeader& header);
  size_t add_headers(const std::string& folder);

  Dependencies dependencies_;
  SourceCopies copies_;
  WallTime server_started_;
  WallTime started_ = std::chrono::system_clock::now();
  fs::path path_;
  Descriptor file_;
  size_t server_ = 0;
  std::string server_unseen_;
  std::set<Input> copied_;
  std::map<std::string, size_t> header_folders_;
  std::map<std::string, size_t> groups_;  ///< by what they were made for
};

}  // namespace assay
