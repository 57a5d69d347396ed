#pragma once

#include "harness/protocol/events.hpp"
#include "harness/protocol/explanation.hpp"

// What the assay command asks of Python, each with the type of its `Answer`. events.hpp describes the
// protocol.
namespace assay {

struct Versions {
  std::string torch;
  std::string python;
  ASSAY_MESSAGE(Versions, torch, python)
};

/// What Python needs to know of a toolchain.
struct Target {
  std::string name;
  std::string compiler;
  std::string isa;
  std::string system;
  ASSAY_MESSAGE(Target, name, compiler, isa, system)
};

struct Warmed {
  std::string isa;                     ///< the one that Inductor picks here
  std::map<std::string, Words> flags;  ///< each toolchain's usual ones
  std::string source;                  ///< of a kernel
  ASSAY_MESSAGE(Warmed, isa, flags, source)
};

struct StartupSeconds {
  double imports = 0;
  double warm_up = 0;
  ASSAY_MESSAGE(StartupSeconds, imports, warm_up)
};

/// A device and its compiler, or else what is `missing`.
struct GpuDescription {
  std::string missing;
  std::string hint;
  std::string name;
  std::string architecture;
  int count = 0;
  size_t free_memory = 0;
  std::string runtime;
  bool rocm = false;
  std::string triton;  ///< its version
  std::string folder;  ///< Triton's
  ASSAY_MESSAGE(GpuDescription, missing, hint, name, architecture, count, free_memory, runtime, rocm, triton,
                folder)
};

/// Has a test store programs of one call, or of its first for "", and compare nothing.
struct CaptureCall {
  std::string size;
  bool cpp_wrapper = false;
  ASSAY_MESSAGE(CaptureCall, size, cpp_wrapper)
};

struct ListedTest {
  std::string case_name;
  std::string dtype;
  int line = 0;
  bool raises = false;
  Kinds marked_xfail;
  std::string file;       ///< the one that `line` is in, if it is not the listed one
  std::string qualified;  ///< of a test method: "CLASS.NAME", which it also answers to
  ASSAY_MESSAGE(ListedTest, case_name, dtype, line, raises, marked_xfail, file, qualified)
};

/// The tests of a file, or why it has none.
/// What runs the tests of a file: assay's workers, or a Python of their own (harness/shadow).
enum class Runner { worker, script, pytest };
const Words& spellings(Runner);

struct Listing {
  std::vector<ListedTest> tests;
  std::string skip_reason;
  std::optional<Finding> failure;
  Words depends;    ///< the files whose change could alter this; none if they are not all known
  Words variables;  ///< the same for the environment
  Runner runner = Runner::worker;
  ASSAY_MESSAGE(Listing, tests, skip_reason, failure, depends, variables, runner)
};

/// The Python that runs a user's program.
struct ProgramPython {
  std::string python;
  std::map<std::string, std::string> environment;  ///< what its PyTorch needs
  std::string hook;                                ///< the folder that has to be on PYTHONPATH
  Words packages;                                  ///< the folders in which `assay` and `assay_native` lie
  Words pytest;                                    ///< the folders of assay's pytest, if the Python has none
  ASSAY_MESSAGE(ProgramPython, python, environment, hook, packages, pytest)
};

namespace request {

/// From now on the process and its forks stop in a debugger, at a failure or a `breakpoint()`.
struct Debug {
  using Answer = Done;
  int input = 0;  ///< inherited copies of the command's stdin and stdout
  int output = 0;
  Words expected;  ///< "CASE DTYPE" of each test whose failure is no reason to stop
  ASSAY_MESSAGE(Debug, input, output, expected)
};

}  // namespace request

/// What each Python process of a user's program reads as it starts.
struct ShadowSettings {
  Words packages;
  Words extra_paths;
  bool every_call = false;
  std::string device;              ///< if not empty, calls on other devices are left alone
  Runner runner = Runner::worker;  ///< `worker` stands for any command
  std::string file;                ///< the script, or pytest's file
  Words tests;                     ///< those that are asked for
  Words eager;                     ///< the tests whose calls are not compiled
  bool all_eager = false;
  uint64_t seed = 0;
  std::optional<Target> toolchain;  ///< if set, the assay command builds the C++ kernels
  Words config;                     ///< each KEY=VALUE of --config
  std::string prover;               ///< the program that proves kernels, or empty
  std::string proof_cache;
  std::optional<request::Debug> debug;
  ASSAY_MESSAGE(ShadowSettings, packages, extra_paths, every_call, device, runner, file, tests, eager,
                all_eager, seed, toolchain, config, prover, proof_cache, debug)
};

/// The state of a worker after it has prepared a test.
enum class Fitness {
  ready,
  full,     ///< it takes no more tests
  spoiled,  ///< for every test that it holds
};
const Words& spellings(Fitness);

/// harness/python/assay/backends/device_faults.py explains them.
using DeviceFaults = std::map<std::string, std::string>;

struct Aftermath {
  DeviceFaults faults;  ///< with one more than before if the test must start over
  std::string spent;    ///< why the worker can run no further test, if it cannot
  ASSAY_MESSAGE(Aftermath, faults, spent)
};

struct PythonCommand {
  std::string python;
  std::map<std::string, std::string> environment;
  ASSAY_MESSAGE(PythonCommand, python, environment)
};

/// A program that can be rewritten. It lies in `BeginRun::programs`, and only Python reads it.
struct StoredProgram {
  std::string name;
  Words operators;  ///< each with the kinds of its operands: "amin(narrow int)"
  Words settings;   ///< "backward", "cpp.threads=1"
  std::string source;
  Words marks;       ///< of the move that made it
  std::string clue;  ///< what it points at if it fails without kernels and cannot shrink, or empty
  ASSAY_MESSAGE(StoredProgram, name, operators, settings, source, marks, clue)
};
using StoredPrograms = std::vector<StoredProgram>;

/// How far a program is taken. Each depth but `code` is compared with eager.
enum class Depth {
  dynamo,   ///< Dynamo's graph runs in eager
  graph,    ///< the same after AOTAutograd, the decompositions and the passes
  code,     ///< kernels are emitted and proved, but not built
  kernels,  ///< they are built and run, but not proved
  all,
};
const Words& spellings(Depth);

/// docs/hunting.md describes them.
enum class Family { operators, aliasing, indexing, python, sequences, patterns, training, mutants };
const Words& spellings(Family);

struct DrawnProgram {
  StoredProgram program;
  Family family = Family::operators;
  Depth screen = Depth::graph;  ///< for when it has no new feature
  Words features;               ///< what a kernel could get wrong about it
  ASSAY_MESSAGE(DrawnProgram, program, family, screen, features)
};

/// `operators` takes in outputs and settings, and `inputs` sizes, dtypes, layouts and values.
enum class ShrinkStep { operators, inputs };
const Words& spellings(ShrinkStep);

struct DaskPython {
  std::string python;
  Words path;  ///< what it needs beyond its own
  ASSAY_MESSAGE(DaskPython, python, path)
};

/// A `TestFailure` of PyTorch's, as it is read with ROCm or without.
struct UpstreamEntry {
  std::string name;
  bool rocm = false;
  Words devices;
  bool skip = false;
  std::string reason;
  std::string place;
  ASSAY_MESSAGE(UpstreamEntry, name, rocm, devices, skip, reason, place)
};

/// An `# assay:` comment.
struct CarriedLine {
  std::string text;
  std::string place;
  ASSAY_MESSAGE(CarriedLine, text, place)
};

struct UpstreamTable {
  std::vector<UpstreamEntry> entries;
  std::vector<CarriedLine> carried;
  Words warnings;
  ASSAY_MESSAGE(UpstreamTable, entries, carried, warnings)
};

/// How an edit has touched a function, or with `line` 0 the top level of its file.
struct FunctionEdit {
  std::string name;
  int line = 0;      ///< before the edit
  int new_line = 0;  ///< unless it has changed
  bool changed = false;
  ASSAY_MESSAGE(FunctionEdit, name, line, new_line, changed)
};

namespace request {

// Starting the fork server.

struct Hello {
  using Answer = std::string;  ///< Python's version and path
  int version = protocol_version;
  ASSAY_MESSAGE(Hello, version)
};

struct ImportPyTorch {
  using Answer = Versions;
  std::string device;
  std::string scratch;  ///< where Inductor may write
  ASSAY_MESSAGE(ImportPyTorch, device, scratch)
};

struct ImportCompiler {
  using Answer = Done;
  ASSAY_MESSAGE(ImportCompiler)
};

struct InstallHooks {
  using Answer = Done;
  ASSAY_MESSAGE(InstallHooks)
};

/// Installs the hooks, and runs the code generator once.
struct WarmUp {
  using Answer = Warmed;
  std::vector<Target> toolchains;
  ASSAY_MESSAGE(WarmUp, toolchains)
};

struct TimeStartup {
  using Answer = StartupSeconds;
  ASSAY_MESSAGE(TimeStartup)
};

/// Only of a worker, since it starts the driver.
struct DescribeGpu {
  using Answer = GpuDescription;
  std::string device;
  ASSAY_MESSAGE(DescribeGpu, device)
};

struct LoadGpuCompiler {
  using Answer = Done;
  std::string device;
  int count = 0;
  ASSAY_MESSAGE(LoadGpuCompiler, device, count)
};

struct FindMissingPackages {
  using Answer = Words;
  std::string suite;
  std::string home;
  ASSAY_MESSAGE(FindMissingPackages, suite, home)
};

/// Installs and imports what a suite needs.
struct LoadSuite {
  using Answer = Done;
  std::string suite;
  std::string home;
  int samples = 0;
  Words models;
  ASSAY_MESSAGE(LoadSuite, suite, home, samples, models)
};

// Runs and tests.

/// The options of the workers that are forked from now on. `EndRun` undoes all that it changes.
struct BeginRun {
  using Answer = Done;
  Wrapper wrapper = Wrapper::python;
  bool stress = false;
  bool coverage = false;
  std::string scratch;  ///< a folder that goes when the run ends
  std::string triton_cache;
  std::string programs;  ///< the folder of each `StoredProgram`
  std::optional<CaptureCall> capture;
  bool static_shapes = false;
  Words config;        ///< each KEY=VALUE of --config
  std::string prover;  ///< the program; empty for no proofs
  std::string proof_cache;
  /// Each test is the current trial of `BeginExplaining`. That changes PyTorch, so no test is prepared.
  bool trial = false;
  ASSAY_MESSAGE(BeginRun, prover, proof_cache, wrapper, stress, coverage, scratch, triton_cache, programs,
                capture, static_shapes, config, trial)
};

struct EndRun {
  using Answer = Done;
  ASSAY_MESSAGE(EndRun)
};

/// All that a test could exercise: by group and name, why it is out of the CPU's reach, or "".
struct ListInventory {
  using Answer = std::map<std::string, std::map<std::string, std::string>>;
  ASSAY_MESSAGE(ListInventory)
};

struct Collect {
  using Answer = Listing;
  std::string file;
  std::string device;
  bool named = false;  ///< the user named the file itself, and not only its folder
  std::string home;    ///< where pytest is installed, should the file need it
  ASSAY_MESSAGE(Collect, file, device, named, home)
};

/// Imports the file whose tests the worker is then asked about.
struct OpenFile {
  using Answer = bool;  ///< whether a persistent worker is still fit for the tests of other files
  std::string file;
  std::string device;
  uint64_t seed = 0;
  Target emitter;  ///< code is emitted for it, and serves all the toolchains
  std::vector<Target> toolchains;
  ASSAY_MESSAGE(OpenFile, file, device, seed, emitter, toolchains)
};

/// Eager and the dry run.
struct PrepareTest {
  using Answer = Fitness;
  std::string case_name;
  std::string dtype;
  ASSAY_MESSAGE(PrepareTest, case_name, dtype)
};

/// All that is left of the test.
struct RunTest {
  using Answer = Done;
  std::string case_name;
  std::string dtype;
  ASSAY_MESSAGE(RunTest, case_name, dtype)
};

/// Runs a test method, but sends `Paused` in place of running the kernels of each check.
struct GenerateTest {
  using Answer = bool;  ///< of a fork that ran a check: whether the method need not hear of the outcome
  std::string case_name;
  std::string dtype;
  ASSAY_MESSAGE(GenerateTest, case_name, dtype)
};

struct StartPersistent {
  using Answer = Done;
  std::string device;
  bool warm = false;  ///< it first compiles a kernel, which also proves the device
  ASSAY_MESSAGE(StartPersistent, device, warm)
};

/// The whole test, in a persistent worker.
struct RunInPlace {
  using Answer = Aftermath;
  std::string case_name;
  std::string dtype;
  DeviceFaults faults;
  ASSAY_MESSAGE(RunInPlace, case_name, dtype, faults)
};

/// The worker exits without a reply.
struct Leave {
  using Answer = Done;
  ASSAY_MESSAGE(Leave)
};

// Fuzzing and reducing: see harness/python/assay/reduce/store.py.

/// How to start a script under plain torch.compile.
struct DescribePlainPython {
  using Answer = PythonCommand;
  ASSAY_MESSAGE(DescribePlainPython)
};

/// It needs no PyTorch.
struct DescribeProgramPython {
  using Answer = ProgramPython;
  std::string home;
  ASSAY_MESSAGE(DescribeProgramPython, home)
};

struct DrawPrograms {
  using Answer = std::vector<DrawnProgram>;
  uint64_t seed = 0;
  std::vector<int> numbers;
  std::vector<Family> families;
  Words parents;  ///< the files of cases that are mutated
  ASSAY_MESSAGE(DrawPrograms, seed, numbers, families, parents)
};

struct ValidateProgram {
  using Answer = StoredPrograms;
  std::string name;
  ASSAY_MESSAGE(ValidateProgram, name)
};

struct ProposeMoves {
  using Answer = StoredPrograms;
  std::string name;
  ShrinkStep step = ShrinkStep::operators;
  Finding finding;
  Words tried;
  int count = 0;
  ASSAY_MESSAGE(ProposeMoves, name, step, finding, tried, count)
};

struct WriteScript {
  using Answer = std::string;
  std::string name;
  Finding finding;
  Words remarks;         ///< for the head of the file
  std::string compiler;  ///< only if it is not the one that Inductor picks; and so for `isa`
  std::string isa;
  std::string device;
  ASSAY_MESSAGE(WriteScript, name, finding, remarks, compiler, isa, device)
};

/// The worker undoes all of assay's patches, and runs the script of a program. It is of no use afterwards.
struct RunScript {
  using Answer = bool;  ///< whether the script ended without an exception
  std::string name;
  std::string script;
  std::string cache;  ///< Inductor's folder
  ASSAY_MESSAGE(RunScript, name, script, cache)
};

struct WriteCase {
  using Answer = std::string;
  std::string name;
  std::string case_name;
  Words remarks;
  ASSAY_MESSAGE(WriteCase, name, case_name, remarks)
};

// The edit loop.

/// What the fork server has depended on so far. Workers that are forked later do not repeat it.
struct ListUsed {
  using Answer = event::Used;
  ASSAY_MESSAGE(ListUsed)
};

/// Two versions of a Python file. It needs no PyTorch.
struct CompareSources {
  using Answer = std::vector<FunctionEdit>;  ///< each function of `before`
  std::string before;
  std::string after;
  ASSAY_MESSAGE(CompareSources, before, after)
};

// Other commands. These need no PyTorch.

struct FindDask {
  using Answer = std::optional<DaskPython>;  ///< none if Dask has to be installed
  std::string home;
  bool install = false;
  ASSAY_MESSAGE(FindDask, home, install)
};

struct ReadUpstreamTable {
  using Answer = UpstreamTable;
  std::string path;
  ASSAY_MESSAGE(ReadUpstreamTable, path)
};

using assay::from_json;
using assay::to_json;

}  // namespace request

using Request =
    std::variant<request::Hello, request::ImportPyTorch, request::ImportCompiler, request::InstallHooks,
                 request::WarmUp, request::TimeStartup, request::DescribeGpu, request::LoadGpuCompiler,
                 request::FindMissingPackages, request::LoadSuite, request::BeginRun, request::EndRun,
                 request::ListInventory, request::Collect, request::OpenFile, request::PrepareTest,
                 request::RunTest, request::GenerateTest, request::StartPersistent, request::RunInPlace,
                 request::Leave, request::DescribePlainPython, request::DescribeProgramPython,
                 request::DrawPrograms, request::ValidateProgram, request::ProposeMoves, request::WriteScript,
                 request::RunScript, request::WriteCase, request::ListUsed, request::CompareSources,
                 request::Debug, request::FindDask, request::ReadUpstreamTable, request::BeginExplaining,
                 request::EndTrial>;

}  // namespace assay
