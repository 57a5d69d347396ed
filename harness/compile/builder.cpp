#include "harness/compile/builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/hash.hpp"
#include "harness/base/text.hpp"
#include "harness/compile/unit_build.hpp"

namespace assay {
namespace {

// A low --timeout is meant for tests that hang, and must not fail a compiler on a busy machine.
constexpr Duration least_time_to_compile{60};
constexpr Duration time_per_kernel{5};
constexpr Duration time_for_headers{600};

}  // namespace

Builder::Builder(const BuilderOptions& options)
    : options_(options),
      lease_(options.cache, options.cache_limit),
      scratch_(options.cache / "assay-scratch"),
      cache_((options.reuse_kernels ? options.cache : scratch_.path()) / "kernels") {}

const PrecompiledHeader& Builder::header_for(const Recipe& recipe, double* cpu_seconds) {
  std::unique_lock lock(mutex_);
  auto& slot = headers_[recipe.key()];
  lock.unlock();
  const std::lock_guard making(slot.mutex);
  if (!slot.header) {
    slot.header = precompile(recipe, options_.cache);
    if (cpu_seconds != nullptr) *cpu_seconds += slot.header->cpu_seconds;
  }
  return *slot.header;
}

const Driver* Builder::driver_for(const Recipe& recipe) {
  const Toolchain& toolchain = recipe.toolchain();
  if (!toolchain.is_foreign() || toolchain.reach == "compiled") return nullptr;
  const std::string& fingerprint = header_for(recipe).fingerprint;
  const std::lock_guard lock(drivers_mutex_);
  if (!drivers_.contains(toolchain.name)) {
    drivers_[toolchain.name] = build_driver(recipe, fingerprint, options_.cache, scratch_.path());
  }
  return &drivers_[toolchain.name];
}

std::vector<Built> Builder::build(const Toolchain& toolchain, std::span<const Kernel> kernels,
                                  Batching batching) {
  std::vector<Built> results(kernels.size());
  std::map<std::string, Job> jobs;
  std::map<std::string, std::pair<Recipe, std::vector<Job*>>> batches;
  for (size_t at = 0; at < kernels.size(); ++at) {
    const Kernel& kernel = kernels[at];
    KernelParts parts = split_kernel(source_for(toolchain.family, kernel.source));
    const Recipe recipe(toolchain, kernel.flags, parts.includes);
    if (kernel.only_headers) {
      results[at] =
          probe_headers(recipe, options_.reuse_kernels ? options_.cache : scratch_.path(), time_for_headers);
      results[at].reach = "compiled";
      continue;
    }
    double precompiling = 0;
    const std::string& fingerprint = header_for(recipe, &precompiling).fingerprint;
    const Driver* driver = driver_for(recipe);
    const bool alone = batching == Batching::alone || !parts.self_contained;
    // Headers that no fingerprint covers may change, so such a kernel is never found by a later run.
    const std::string covered =
        fingerprint.empty() || parts.includes_more ? scratch_.path().string() : fingerprint;
    UnitMember member{"assay_" + hash_of({parts.body}), std::move(parts.body), kernel.argument_types};
    const std::string key =
        hash_of({recipe.key(), covered, translation_unit({&member, 1}), alone ? "alone" : "", toolchain.reach,
                 driver == nullptr ? "" : shell_join(driver->libraries)});

    results[at] = {.symbol = member.symbol, .driver = driver, .reach = toolchain.reach};
    results[at].cpu_seconds = precompiling;
    if (const auto library = cache_.find(key)) {
      results[at].library = *library;
      continue;
    }
    const auto [job, is_new] = jobs.try_emplace(key, Job{std::move(member), key});
    job->second.results.push_back(&results[at]);
    if (!is_new) continue;
    batches.try_emplace(alone ? key : recipe.key(), recipe, std::vector<Job*>())
        .first->second.second.push_back(&job->second);
  }
  for (auto& [key, batch] : batches) compile(batch.first, std::move(batch.second));
  return results;
}

void Builder::compile(const Recipe& recipe, std::vector<Job*> jobs) {
  std::vector<UnitMember> members;
  std::vector<std::string> keys;
  for (const Job* job : jobs) {
    members.push_back(job->member);
    keys.push_back(job->key);
  }
  const TemporaryFolder folder(scratch_.path());
  write_file(folder.path() / "kernels.cpp", translation_unit(members));
  // Where the compiler looks for the lines that it quotes.
  if (jobs.size() == 1) write_file(folder.path() / members[0].symbol, members[0].body);
  const auto share = static_cast<double>(jobs.size());
  Built outcome =
      build_unit(recipe, header_for(recipe).header, driver_for(recipe), folder.path(),
                 std::max(options_.timeout, least_time_to_compile) + time_per_kernel * (share - 1));
  if (!outcome.failure) outcome.library = cache_.store(outcome.library, keys);
  lease_.note_growth();
  for (const Job* job : jobs) {
    for (Built* result : job->results) {
      result->cpu_seconds += outcome.cpu_seconds / share / static_cast<double>(job->results.size());
      std::tie(result->library, result->failure, result->output, result->message, result->gap) =
          std::tie(outcome.library, outcome.failure, outcome.output, outcome.message, outcome.gap);
    }
  }
  if (outcome.failure && jobs.size() > 1) compile_in_parts(recipe, std::move(jobs), outcome.output);
}

/// The kernels that the errors name go alone and the rest together; with no such lead, in halves.
void Builder::compile_in_parts(const Recipe& recipe, std::vector<Job*> jobs, const std::string& output) {
  std::string errors;
  for (const auto line : split_lines(output)) {
    for (const char* sign : {"error", "undefined", "required from", "in instantiation of", "in function `"}) {
      if (contains(line, sign)) errors.append(line).append("\n");
    }
  }
  const auto suspects = std::ranges::stable_partition(
      jobs, [&](const Job* job) { return !contains(errors, job->member.symbol); });
  if (suspects.empty()) {
    const auto middle = jobs.begin() + std::ssize(jobs) / 2;
    compile(recipe, {jobs.begin(), middle});
    compile(recipe, {middle, jobs.end()});
    return;
  }
  for (Job* suspect : suspects) compile(recipe, {suspect});
  if (suspects.size() < jobs.size()) compile(recipe, {jobs.begin(), suspects.begin()});
}

}  // namespace assay
