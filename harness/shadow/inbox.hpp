#pragma once

#include <functional>
#include <map>

#include "harness/execute/test_record.hpp"

namespace assay {

/// Hears from all the Python processes of a user's program, through a socket in a folder that only the
/// user can enter. A process finds the folder by its environment, and reads its settings there.
///
/// Each event comes on a connection of its own, with the name of its test. So threads, forks and a program
/// that closes all its descriptors need no care. harness/python/assay/shadow/channel.py is the other side.
class Inbox {
 public:
  /// Builds a test's kernels that are not built yet.
  using Build = std::function<void(TestRecord&)>;

  struct Heard {
    std::string test;
    Event event;
  };

  Inbox(const ProgramPython& python, ShadowSettings settings, Build build = {});

  const fs::path& folder() const { return folder_.path(); }

  /// What the program's environment needs in addition to ours. `python` in its PATH is assay's.
  const std::map<std::string, std::string>& environment() const { return environment_; }

  /// Readable while an event waits.
  int descriptor() const { return socket_.get(); }

  /// Adds the next event to its test's record, and answers it if it is a question. Does not wait for one.
  std::optional<Heard> take();

  std::map<std::string, TestRecord>& records() { return records_; }

 private:
  TemporaryFolder folder_;
  Descriptor socket_;
  Build build_;
  std::map<std::string, std::string> environment_;
  std::map<std::string, TestRecord> records_;
};

/// Whether the last that was heard of a test is that it entered compiled code, or the compiler.
bool is_in_compiled_call(const TestRecord& record);

/// Gives a test without a failure, of which no call was compared, a reason to count as skipped.
void skip_if_nothing_compared(TestRecord& record);

}  // namespace assay
