#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "harness/compile/cache_folder.hpp"
#include "harness/compile/driver.hpp"
#include "harness/compile/kernel.hpp"
#include "harness/compile/kernel_cache.hpp"
#include "harness/compile/precompiled_header.hpp"
#include "harness/compile/translation_unit.hpp"

namespace assay {

struct BuilderOptions {
  fs::path cache;
  bool reuse_kernels = true;  ///< from earlier runs
  Duration timeout{120};
  size_t cache_limit = 8192 * mebibyte;
};

enum class Batching {
  together,
  alone,  ///< each kernel in a file of its own, as Inductor compiles it; none comes from a batch
};

/// Compiles kernels in batches, behind a cache. Several threads may use one.
class Builder {
 public:
  explicit Builder(const BuilderOptions& options);

  /// One `Built` for each kernel. A kernel is blamed only for what it does when compiled alone.
  std::vector<Built> build(const Toolchain& toolchain, std::span<const Kernel> kernels, Batching batching);

  /// The recipe's header. It is looked at, and made if need be, once in a run. The call that makes
  /// it adds the compiler's time to `cpu_seconds`.
  const PrecompiledHeader& header_for(const Recipe& recipe, double* cpu_seconds = nullptr);

 private:
  struct Job {
    UnitMember member;
    std::string key;
    std::vector<Built*> results;  ///< more than one where kernels are equal
  };

  struct HeaderSlot {
    std::mutex mutex;
    std::optional<PrecompiledHeader> header;
  };

  /// Null if the toolchain needs none. It is made with the toolchain's first recipe.
  const Driver* driver_for(const Recipe& recipe);
  void compile(const Recipe& recipe, std::vector<Job*> jobs);
  void compile_in_parts(const Recipe& recipe, std::vector<Job*> jobs, const std::string& output);

  BuilderOptions options_;
  CacheLease lease_;
  TemporaryFolder scratch_;
  KernelCache cache_;
  std::mutex mutex_;
  std::map<std::string, HeaderSlot> headers_;
  std::mutex drivers_mutex_;
  std::map<std::string, Driver> drivers_;
};

}  // namespace assay
