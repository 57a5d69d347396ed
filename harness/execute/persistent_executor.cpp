#include "harness/execute/persistent_executor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/collect/collection.hpp"
#include "harness/execute/exchange.hpp"

namespace assay {
namespace {

constexpr Duration time_to_start{600};
// Each fault costs a new worker. A case has two for each size.
constexpr size_t most_faults = 64;

/// Builds the C++ kernels that a graph holds beside its Triton ones, once one is called or the test ends.
bool finish(Exchange& exchange, TestRecord& record, const Toolchain& compiler, Builder& builder) {
  Exchange::State state{};
  do {
    state = exchange.advance();
    for (EmittedKernel& kernel : record.kernels) {
      if (kernel.built) continue;
      const Kernel source = kernel.for_toolchain(compiler.name);
      kernel.built = builder.build(compiler, {&source, 1}, Batching::alone)[0];
      record.seconds.compile += kernel.built->cpu_seconds;
    }
  } while (state == Exchange::State::waiting_for_kernel);
  return state == Exchange::State::replied;
}

}  // namespace

Residents::~Residents() {
  // A driver takes its time to free a context, so let them all end at once.
  for (Resident& resident : idle_) resident.worker->request("assay.resident:leave", {});
}

void Residents::start(size_t count) {
  if (plan_.device != "cpu") {
    const fs::path& cache = plan_.builder.cache;
    const fs::path folder = plan_.builder.reuse_kernels
                                ? cache / "kernels" / "triton"
                                : uncached_kernels_.emplace(cache / "assay-scratch").path();
    server_.call("assay.gpu:keep_kernels_in", {{"folder", folder}});
  }
  while (idle_.size() < count) idle_.push_back(recruit(true));
  for (Resident& resident : idle_) await_start(*resident.worker);
}

void Residents::perform(const Batch& batch, const BatchContext& context) {
  for (const Attempt& attempt : batch.attempts) {
    context.on_finished(attempt, *attempt.toolchains.at(0), run_test(attempt, context.builder));
  }
}

TestRecord Residents::run_test(const Attempt& attempt, Builder& builder) {
  std::unique_lock lock(mutex_);
  bool shared = seen_.insert(attempt.test).second && plan_.batched;
  lock.unlock();

  TestRecord record;
  // harness/python/assay/device_context.py explains the faults.
  for (Json faults = Json::object();; shared = false) {
    Resident resident = open_file(attempt, shared, record, builder);
    if (!resident.worker) return record;
    Exchange exchange(*resident.worker, record, "assay.resident:run",
                      {{"case", attempt.test->case_name}, {"dtype", attempt.test->dtype}, {"faults", faults}},
                      plan_.timeout);
    const bool replied = finish(exchange, record, plan_.host_compiler, builder);
    record.ran_kernel = record.ran_kernel || record.stage == "run";
    if (!replied) return record;

    const std::string spent = exchange.reply()["spent"];
    if (shared && spent.empty()) {
      lock.lock();
      idle_.push_back(std::move(resident));
      return record;
    }
    if (shared) record.log += fmt::format("assay: the worker is replaced, as {}\n", spent);
    if (exchange.reply()["faults"] == faults) return record;
    faults = exchange.reply()["faults"];
    if (faults.size() > most_faults) {
      record.add({.kind = Kind::case_error,
                  .message = fmt::format("the test made the device fault more than {} times", most_faults)});
      return record;
    }
    record = {.log = record.log, .seconds = record.seconds};
  }
}

Residents::Resident Residents::recruit(bool warm) {
  Resident resident{server_.fork()};
  resident.worker->request("assay.resident:start", {{"device", plan_.device}, {"warm", warm}});
  return resident;
}

void Residents::await_start(Worker& worker) const {
  const auto deadline = deadline_after(time_to_start);
  for (;;) {
    const auto message = worker.next(deadline);
    if (const auto* death = std::get_if<Death>(&message)) {
      throw Error(fmt::format("a worker {} as it started on {}\n{}", death->cause, plan_.device,
                              trim(worker.take_output())),
                  "Check that plain torch.compile works on this device; if memory is short, lower -j.");
    }
    if (std::get<Json>(message)["event"] == "reply") break;
  }
  worker.take_output();
}

/// An idle worker, if it is fit for the file. Files of two folders may import helpers of one name.
Residents::Resident Residents::take(const fs::path& file) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) return {};
  const auto holder = std::ranges::find(idle_, file, &Resident::file);
  const auto chosen = holder == idle_.end() ? idle_.begin() : holder;
  Resident resident = std::move(*chosen);
  idle_.erase(chosen);
  lock.unlock();
  const bool fits = resident.file.empty() || resident.file == file ||
                    (!resident.is_bound && resident.file.parent_path() == file.parent_path());
  return fits ? std::move(resident) : Resident();
}

Residents::Resident Residents::open_file(const Attempt& attempt, bool shared, TestRecord& record,
                                         Builder& builder) {
  const fs::path& file = attempt.test->file;
  const Json compiler = describe(plan_.host_compiler);
  const Json arguments{{"file", file},
                       {"device", plan_.device},
                       {"seed", plan_.seed},
                       {"emitter", compiler},
                       {"toolchains", Json::array({compiler})}};
  for (Resident resident = shared ? take(file) : Resident();; resident = {}) {
    const bool is_new = !resident.worker;
    if (is_new) {
      resident = recruit(shared);
      await_start(*resident.worker);
    }
    TestRecord loading;
    Exchange exchange(*resident.worker, loading, "assay.resident:open_file", arguments,
                      std::max(plan_.timeout, least_time_to_load));
    const bool opened = finish(exchange, loading, plan_.host_compiler, builder) && !loading.is_settled();
    // It may have died while it was idle, or hold a file that clashes with this one.
    if (!opened && !is_new) continue;
    record.log += loading.log;
    record.findings = loading.findings;
    record.skip_reason = loading.skip_reason;
    if (!opened) return {};
    resident.file = file;
    resident.is_bound = resident.is_bound || exchange.reply() == false;
    return resident;
  }
}

std::vector<Batch> deal_to_residents(std::vector<Attempt> attempts) {
  std::ranges::stable_partition(attempts, [](const Attempt& attempt) { return attempt.test->raises; });
  return deal_batches(attempts, 1, false);
}

}  // namespace assay
