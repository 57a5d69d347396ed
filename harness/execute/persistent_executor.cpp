#include "harness/execute/persistent_executor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/collect/collection.hpp"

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

PersistentExecutor::~PersistentExecutor() {
  // A driver takes its time to free a context, so let them all end at once.
  for (HeldWorker& held : idle_) held.worker->send(request::Leave());
}

PersistentExecutor::PersistentExecutor(const Plan& plan, ForkServer& server, Builder& builder,
                                       const request::BeginRun& options)
    : Executor(plan, server, builder, options) {
  const size_t count = plan.batched ? std::clamp<size_t>(plan.tests.size(), 1, plan.jobs) : 1;
  while (idle_.size() < count) idle_.push_back(start_worker(true));
  for (HeldWorker& held : idle_) await_start(*held.worker);
}

std::vector<Batch> PersistentExecutor::deal(std::vector<Attempt> attempts) const {
  return deal_singly(std::move(attempts));
}

void PersistentExecutor::run(const Batch& batch, BatchQueue& /*queue*/, const BatchListener& listener) {
  for (const Attempt& attempt : batch.attempts) {
    listener.on_finished(attempt, *attempt.toolchains.at(0), run_test(attempt));
  }
}

TestRecord PersistentExecutor::run_test(const Attempt& attempt) {
  std::unique_lock lock(mutex_);
  bool shared = seen_.insert(attempt.test).second && plan_.batched;
  lock.unlock();

  TestRecord record;
  for (DeviceFaults faults;; shared = false) {
    HeldWorker held = open_file(attempt, shared, record);
    if (!held.worker) return record;
    Exchange exchange(*held.worker, record,
                      request::RunInPlace{attempt.test->case_name, attempt.test->dtype, faults},
                      plan_.timeout);
    const bool replied = finish(exchange, record, plan_.host_compiler, builder_);
    record.ran_kernel = record.ran_kernel || record.stage == Stage::run;
    if (!replied) return record;

    const auto [later_faults, spent] = exchange.reply<request::RunInPlace>();
    if (shared && spent.empty()) {
      lock.lock();
      idle_.push_back(std::move(held));
      return record;
    }
    if (shared) record.log += fmt::format("assay: the worker is replaced, as {}\n", spent);
    if (later_faults == faults) return record;
    faults = later_faults;
    if (faults.size() > most_faults) {
      record.add({.kind = Kind::case_error,
                  .message = fmt::format("the test made the device fault more than {} times", most_faults)});
      return record;
    }
    record = {.log = record.log, .seconds = record.seconds};
  }
}

PersistentExecutor::HeldWorker PersistentExecutor::start_worker(bool warm) {
  HeldWorker held{server_.fork()};
  held.worker->send(request::StartPersistent{plan_.device, warm});
  return held;
}

void PersistentExecutor::await_start(Worker& worker) const {
  const auto deadline = deadline_after(time_to_start);
  for (;;) {
    const auto message = worker.next(deadline);
    if (const auto* death = std::get_if<Death>(&message)) {
      throw Error(fmt::format("a worker {} as it started on {}\n{}", death->cause, plan_.device,
                              trim(worker.take_output())),
                  "Check that plain torch.compile works on this device; if memory is short, lower -j.");
    }
    if (std::holds_alternative<event::Reply>(std::get<TimedEvent>(message).event)) break;
  }
  worker.take_output();
}

/// An idle worker, if it is fit for the file. Files of two folders may import helpers of one name.
PersistentExecutor::HeldWorker PersistentExecutor::take(const fs::path& file) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) return {};
  const auto holder = std::ranges::find(idle_, file, &HeldWorker::file);
  const auto chosen = holder == idle_.end() ? idle_.begin() : holder;
  HeldWorker held = std::move(*chosen);
  idle_.erase(chosen);
  lock.unlock();
  const bool fits = held.file.empty() || held.file == file ||
                    (!held.is_bound && held.file.parent_path() == file.parent_path());
  return fits ? std::move(held) : HeldWorker();
}

PersistentExecutor::HeldWorker PersistentExecutor::open_file(const Attempt& attempt, bool shared,
                                                             TestRecord& record) {
  const fs::path& file = attempt.test->file;
  const Target compiler = target_of(plan_.host_compiler);
  const request::OpenFile open{file, plan_.device, plan_.seed, compiler, {compiler}};
  for (HeldWorker held = shared ? take(file) : HeldWorker();; held = {}) {
    const bool is_new = !held.worker;
    if (is_new) {
      held = start_worker(shared);
      await_start(*held.worker);
    }
    TestRecord loading;
    Exchange exchange(*held.worker, loading, open, std::max(plan_.timeout, least_time_to_load));
    const bool opened = finish(exchange, loading, plan_.host_compiler, builder_) && !loading.is_settled();
    // It may have died while it was idle, or hold a file that clashes with this one.
    if (!opened && !is_new) continue;
    record.log += loading.log;
    record.findings = loading.findings;
    record.skip_reason = loading.skip_reason;
    if (!opened) return {};
    held.file = file;
    held.is_bound = held.is_bound || !exchange.reply<request::OpenFile>();
    return held;
  }
}

std::vector<Batch> deal_singly(std::vector<Attempt> attempts) {
  std::ranges::stable_partition(attempts, [](const Attempt& attempt) { return attempt.test->raises; });
  return deal_batches(attempts, 1, false);
}

}  // namespace assay
