#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {

/// A file of a test's folder.
struct Attachment {
  enum class Role { source, code, command, log, diff };

  Role role = Role::code;
  std::string name;
  std::string text;
  std::string problem;  ///< why there is no text, such as "was deleted after the run"
};

/// Reads the files of tests, each once, since toolchains share them. Only regular files inside a
/// run's folder are read, wherever a name or a link points.
class AttachmentReader {
 public:
  /// The graphs that a result names, each with its text or its problem; and the case's source, the
  /// compile command and the log where they exist.
  std::vector<Attachment> attachments(const StoredRun& run, const Result& result);

  /// What `assay explain` has stored for a result, or null.
  Json explanation(const StoredRun& run, const Result& result);

  /// A unified diff from the code of `before` to the code among `now`. Its text is empty if they
  /// differ only in what differs from run to run, such as temporary paths.
  Attachment diff(const StoredRun& baseline, const Result& before, const std::vector<Attachment>& now);

 private:
  const Attachment& read(const StoredRun& run, const Result& result, Attachment::Role role,
                         const std::string& name);

  std::map<const StoredRun*, fs::path> roots_;
  std::map<std::tuple<const StoredRun*, std::string, std::string>, Attachment> files_;
};

}  // namespace assay
