#pragma once

#include <map>

#include "harness/protocol/codec.hpp"

// The protocol between the assay command and a Python process: the fork server, or a worker.
//
// A message is one line of JSON, {"type": NAME, "body": {...}}, on descriptor 3. The command sends a request
// (requests.hpp). The process answers with events, each with its CPU time in "clock", of which the last is
// `Reply` or `Failed`. Two lines are no JSON, since C++ answers them before Python sees them: "fork", with
// two descriptors, and "reap PID". Each gets a number.
//
// - A process may die at any moment, so it sends each fact as it learns it, and not a result at the end.
// - A message or a field that the reader does not know is an error. Were it ignored, a misspelt finding would
//   be a pass. Both sides come from one installation, so nothing is kept for older versions.
// - A schema compiler would save writing each message twice, but every installation would need it. Instead
//   tests/data/protocol.jsonl has a sample of each, which the tests of both languages read and write back.
//   harness/python/assay/protocol/messages.py is the other side.
namespace assay {

constexpr int protocol_version = 1;

/// What a test is doing. It decides whose fault a death is.
enum class Stage { load, inputs, eager, codegen, dry_run, compile, run, compare };
const Words& spellings(Stage);

namespace event {

struct Entered {
  Stage stage = Stage::load;
  std::string size;
  ASSAY_MESSAGE(Entered, stage, size)
};

/// The text that defines the test.
struct Source {
  std::string text;
  ASSAY_MESSAGE(Source, text)
};

/// The checks for dynamic code apply to the test.
struct Dynamic {
  ASSAY_MESSAGE(Dynamic)
};

/// One call of a test method's `common`. A test that has such calls is checked for dynamic code call by call.
struct DynamicCall {
  std::string size;
  Words graphs;          ///< the code of those that ran at the test's own shape
  bool refused = false;  ///< it raised, so no code is owed
  ASSAY_MESSAGE(DynamicCall, size, graphs, refused)
};

/// A test method has generated the code of a check, and waits for a line. `true`, which goes to a fork of
/// it, runs the check and replies. `false` goes on with the method.
struct Paused {
  ASSAY_MESSAGE(Paused)
};

struct Graph {
  std::string code;
  std::string facts;  ///< what the proofs need to know beside the code; empty without them
  ASSAY_MESSAGE(Graph, code, facts)
};

/// It replaces an earlier one about the same kernel and property.
struct Proved {
  Proof proof;
  std::string script;  ///< shows a confirmed refutation, with nothing but PyTorch
  ASSAY_MESSAGE(Proved, proof, script)
};

struct KernelEmitted {
  std::string key;
  Words argtypes;
  std::string source;
  std::map<std::string, Words> flags;  ///< by the name of the toolchain
  bool only_headers = false;
  ASSAY_MESSAGE(KernelEmitted, key, argtypes, source, flags, only_headers)
};

/// The process waits for a line with a `BuiltKernel`, or with null if the kernel cannot run.
struct NeedKernel {
  std::string key;
  ASSAY_MESSAGE(NeedKernel, key)
};

/// Inductor's own builder has started a compiler, whose time is not the test's.
struct BuildStarted {
  ASSAY_MESSAGE(BuildStarted)
};

struct BuildEnded {
  double seconds = 0;
  ASSAY_MESSAGE(BuildEnded, seconds)
};

/// What went into the last graph, for `Coverage`.
struct Exercised {
  std::string group;
  Words names;
  ASSAY_MESSAGE(Exercised, group, names)
};

/// What a test, or the fork server, has depended on since it last said so. Paths are absolute.
struct Used {
  /// The first lines of the functions that ran, by their file. 0 stands for a file's top level.
  std::map<std::string, std::vector<int>> functions;
  Words files;                         ///< any change to one counts
  Words folders;                       ///< they were listed
  std::map<std::string, bool> probed;  ///< paths of which it only asked whether they exist, and the answers
  std::string unseen;                  ///< what it did that cannot be followed, such as "it starts a program"
  bool complete = false;               ///< the request is over, so nothing is still to come
  ASSAY_MESSAGE(Used, functions, files, folders, probed, unseen, complete)
};

struct Note {
  std::string text;
  ASSAY_MESSAGE(Note, text)
};

struct Compared {
  std::string size;
  bool refused = false;  ///< tracing gave the expected error, so no code is owed
  ASSAY_MESSAGE(Compared, size, refused)
};

struct Skipped {
  std::string reason;
  ASSAY_MESSAGE(Skipped, reason)
};

/// An exception that nothing expected has ended the test.
struct Raised {
  std::string error;
  std::string summary;
  std::string traceback;
  ASSAY_MESSAGE(Raised, error, summary, traceback)
};

// The next five come only from a user's program, through harness/shadow/inbox.hpp.

/// What a test of the program compiles. It is sent again once more is known.
struct Subject {
  std::string file;  ///< of the call
  int line = 0;
  std::string dtype;
  std::string device;
  std::string backend;  ///< empty for Inductor
  Wrapper wrapper = Wrapper::python;
  std::string compiler;  ///< the C++ compiler's program, or a GPU's toolchain: "triton-3.6-sm90"
  std::string isa;
  std::string torch;
  std::string python;
  ASSAY_MESSAGE(Subject, file, line, dtype, device, backend, wrapper, compiler, isa, torch, python)
};

/// So many compiled calls have begun since the last such event.
struct Called {
  int64_t count = 0;
  ASSAY_MESSAGE(Called, count)
};

struct Advice {
  std::string text;
  ASSAY_MESSAGE(Advice, text)
};

/// A file of one test that repeats a failing call. It needs the other files of its folder.
struct SavedCall {
  std::string file;
  ASSAY_MESSAGE(SavedCall, file)
};

/// pytest is done with a test.
struct TestEnded {
  std::optional<Finding> failure;
  bool marked_xfail = false;
  ASSAY_MESSAGE(TestEnded, failure, marked_xfail)
};

struct Reply {
  Json value;  ///< the request's `Answer`
  ASSAY_MESSAGE(Reply, value)
};

/// It ends the command as an Error.
struct Failed {
  std::string cause;
  std::string hint;
  ASSAY_MESSAGE(Failed, cause, hint)
};

using assay::from_json;
using assay::to_json;

}  // namespace event

using Event =
    std::variant<event::Entered, event::Source, event::Dynamic, event::DynamicCall, event::Paused,
                 event::Graph, event::Proved, event::KernelEmitted, event::NeedKernel, event::BuildStarted,
                 event::BuildEnded, event::Exercised, event::Used, event::Note, event::Compared, Finding,
                 Unchecked, event::Skipped, event::Raised, event::Subject, event::Called, event::Advice,
                 event::SavedCall, event::TestEnded, event::Reply, event::Failed>;

Event read_event(const Json& envelope);

/// How to start the kernel runner of a toolchain whose kernels cannot be loaded into Python.
struct RunnerCommand {
  Words words;
  std::map<std::string, std::string> environment;
  std::string folder;
  ASSAY_MESSAGE(RunnerCommand, words, environment, folder)
};

struct BuiltKernel {
  std::string library;
  std::string symbol;
  std::optional<RunnerCommand> runner;
  ASSAY_MESSAGE(BuiltKernel, library, symbol, runner)
};

}  // namespace assay
