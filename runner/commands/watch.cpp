#include "runner/commands/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/changes/recording.hpp"
#include "harness/collect/collection.hpp"

namespace assay {
namespace {

// Polling works on every file system, and through links. Its pauses keep it to a few percent of a core.
constexpr Duration least_pause{0.1};
constexpr double pause_per_time_spent = 50;
// An editor may take several steps to save, and `git checkout` writes many files.
constexpr Duration time_to_settle{0.1};

using Watched = std::pair<Access, std::string>;

void pause_for(Duration time) { wait_for_input({}, deadline_after(time)); }

/// Inputs that are looked at together.
class Poll {
 public:
  /// The first look is at once.
  explicit Poll(std::function<std::vector<Input>()> look) : look_(std::move(look)) { has_changed(); }

  bool is_due() const { return Clock::now() >= due_; }

  /// Since the last look.
  bool has_changed() {
    const auto start = Clock::now();
    const std::vector<Input> before = std::exchange(seen_, look_());
    due_ = deadline_after((Clock::now() - start) * pause_per_time_spent);
    return seen_ != before;
  }

 private:
  std::function<std::vector<Input>()> look_;
  std::vector<Input> seen_;
  Clock::time_point due_;
};

/// The tables, and the case files with their neighbours: a file that does not load records nothing.
std::vector<Input> named_files(const Options& options) {
  std::vector<Input> inputs;
  try {
    std::vector<fs::path> paths(options.arguments.begin(), options.arguments.end());
    if (paths.empty()) paths.push_back(project_folder() / "cases");
    std::set<fs::path> folders;
    for (const fs::path& file : case_files(paths)) folders.insert(file.parent_path());
    std::vector<fs::path> files = table_files(options);
    for (const fs::path& folder : folders) {
      std::ranges::copy_if(fs::directory_iterator(folder), std::back_inserter(files),
                           [](const fs::path& file) { return to_lower(file.extension().string()) == ".py"; });
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) inputs.push_back(observe(Access::file, file));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A path is gone. That is a change, and the run will say more.
  }
  return inputs;
}

class Watch {
 public:
  explicit Watch(const Options& options) : options_(options) {}

  KeptServer& server() { return server_; }

  void before_run() {
    const auto is_stale = [](const Input& then) {
      return then.state.empty() || observe(then.access, then.path) != then;
    };
    if (std::ranges::any_of(loaded_, is_stale)) {
      print_line("assay: PyTorch, or something that it had loaded, has changed; loading it anew", Style::dim);
      drop_server();
    }
    run_started_ = std::chrono::system_clock::now();
    named_.emplace([this] { return named_files(options_); });
  }

  void after_run() {
    if (const auto last = Dependencies::load(options_.out)) {
      for (const auto& [test, needs] : last->tests()) {
        for (const size_t number : needs.own) watch_input(last->all()[number].input, own_);
      }
      for (const auto& members : last->groups()) {
        for (const size_t number : members) watch_input(last->all()[number].input, shared_);
      }
    }
    if (!server_.server || !server_.server->has_pytorch()) return;
    const event::Used used = server_.server->call(request::ListUsed());
    loaded_.clear();
    for (const Dependency& dependency : observe_all({&used, 1}, server_.started))
      loaded_.push_back(dependency.input);
    if (!used.unseen.empty()) drop_server();
  }

  void drop_server() {
    server_.server.reset();
    loaded_.clear();
  }

  void wait_for_change() {
    std::vector<Poll> polls;
    for (const auto* group : {&own_, &shared_, &headers_}) {
      polls.emplace_back([group] {
        std::vector<Input> inputs;
        for (const auto& [access, path] : *group) inputs.push_back(observe(access, path));
        return inputs;
      });
    }
    polls.push_back(named_.value());
    if (was_edited_during_run()) return;
    print_line("Watching for changes; Ctrl-C ends.", Style::dim);
    std::fflush(stdout);
    for (;;) {
      pause_for(least_pause);
      for (Poll& poll : polls) {
        if (!poll.is_due() || !poll.has_changed()) continue;
        do {
          pause_for(time_to_settle);
        } while (poll.has_changed());
        return;
      }
    }
  }

 private:
  void watch_input(const Input& input, std::set<Watched>& group) {
    (input.access == Access::headers ? headers_ : group).emplace(input.access, input.path);
  }

  /// A file that is written in two runs in a row may be written by the tests, which would then never end.
  bool was_edited_during_run() {
    std::set<Watched> edited;
    for (const auto* group : {&own_, &shared_, &headers_}) {
      for (const auto& [access, path] : *group) {
        if (observe(access, path, run_started_).state.empty() && fs::exists(path))
          edited.emplace(access, path);
      }
    }
    const std::set<Watched> before = std::exchange(edited_in_last_run_, edited);
    return std::ranges::any_of(edited, [&](const Watched& input) {
      return !before.contains(input) || (input.first == Access::code && !is_dated_ahead(input));
    });
  }

  /// As on a file server whose clock runs fast.
  static bool is_dated_ahead(const Watched& input) {
    return observe(input.first, input.second, std::chrono::system_clock::now()).state.empty();
  }

  const Options& options_;
  KeptServer server_;
  std::vector<Input> loaded_;  ///< by the fork server
  WallTime run_started_;
  std::optional<Poll> named_;
  // These only grow, so that the file which has broken a run is still watched.
  std::set<Watched> own_;
  std::set<Watched> shared_;
  std::set<Watched> headers_;
  std::set<Watched> edited_in_last_run_;
};

}  // namespace

void watch(const Options& options, const std::function<void(KeptServer&)>& run) {
  Watch watch(options);
  for (bool is_first = true;; is_first = false) {
    watch.before_run();
    try {
      run(watch.server());
    } catch (const Error& error) {
      if (is_first) throw;
      print_error(error.what(), error.hint());
      watch.drop_server();
    }
    throw_if_interrupted();
    watch.after_run();
    watch.wait_for_change();
    print_line();
  }
}

}  // namespace assay
