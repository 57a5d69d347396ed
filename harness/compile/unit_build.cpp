#include "harness/compile/unit_build.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "harness/base/error.hpp"
#include "harness/base/file_stamps.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/compile/link_audit.hpp"
#include "harness/compile/precompiled_header.hpp"

namespace assay {
namespace {

constexpr size_t whole_output = 256 * mebibyte;

Kind classify(const Completed& compiler) {
  if (compiler.timed_out) return Kind::timeout;
  static const RE2 from_linker("undefined (?:reference|symbol)|ld returned|linker command failed");
  return RE2::PartialMatch(compiler.output, from_linker) ? Kind::link_error : Kind::compile_error;
}

/// From outside, or for lack of memory. gcc and clang say so of the programs that they start.
bool was_killed(const Completed& compiler) {
  static const RE2 helper("Killed signal terminated program|unable to execute command: Killed|with signal 9");
  return !compiler.timed_out &&
         (WTERMSIG(compiler.status) == SIGKILL || RE2::PartialMatch(compiler.output, helper));
}

/// Runs a compiler, and records in `built` how it failed, if it did.
bool run_compiler(Command command, const fs::path& folder, Duration limit, Built& built) {
  command.folder = folder;
  command.environment["TMPDIR"] = folder;  // So that a killed compiler leaves nothing behind.
  Completed compiler = run_program(command, limit);
  if (was_killed(compiler)) compiler = run_program(command, limit);
  built.cpu_seconds += compiler.cpu_seconds;
  if (compiler.succeeded()) return true;
  built.failure = classify(compiler);
  built.output = complaint_of(compiler);
  return false;
}

std::string output_of(Command command, const fs::path& folder = {}) {
  command.folder = folder;
  command.output_kept = whole_output;
  Completed tool = run_program(command, Duration(600));
  if (!tool.succeeded()) {
    throw Error(fmt::format("the check for undefined symbols needs {}, which {}: {}", command.words[0],
                            describe_status(tool.status), first_line(tool.output)),
                "Install that toolchain's binutils.");
  }
  return std::move(tool.output);
}

/// The first aoti_torch_* function of a Windows object that PyTorch's header does not declare for both
/// sides of the DLL, described; or "".
std::string audit_shim_calls(const Recipe& recipe, const fs::path& folder) {
  if (!contains(read_file(folder / "kernels.o", whole_output), "aoti_torch_")) return "";
  const std::vector<SymbolUse> calls = shim_calls(output_of(
      {{"x86_64-w64-mingw32-objdump", "--disassemble", "--reloc", "--demangle", "kernels.o"}}, folder));
  if (calls.empty()) return "";
  write_file(folder / "includes.cpp", recipe.includes());
  const std::string as_pytorch_is_built =
      output_of(recipe.compile("", {"-DEXPORT_AOTI_FUNCTIONS", "-E", "-P", "includes.cpp"}), folder);
  for (const SymbolUse& call : calls) {
    const bool exported = declares_export(as_pytorch_is_built, call.symbol);
    if (exported && call.imported) continue;
    return fmt::format("{}: PyTorch's header does not declare it {}", describe_unresolved(call),
                       exported ? "dllimport" : "dllexport");
  }
  return "";
}

/// Whether this machine's PyTorch exports the symbol, and so the real one for another system would.
bool pytorch_exports(const Recipe& recipe, const std::string& symbol) {
  static std::mutex mutex;
  static std::map<fs::path, std::string> listings;
  const std::lock_guard lock(mutex);
  for (const char* name : {"libc10.so", "libtorch_cpu.so"}) {
    for (const fs::path& folder : recipe.library_folders()) {
      if (!fs::exists(folder / name)) continue;
      const fs::path library = fs::canonical(folder / name);
      std::string& listing = listings[library];
      if (listing.empty())
        listing = output_of({{"nm", "--dynamic", "--defined-only", "--demangle", library}});
      if (lists_symbol(listing, symbol)) return true;
    }
  }
  return false;
}

/// Names the symbol at fault, or else the gap in a stand-in that is.
void explain_failure(const Recipe& recipe, Built& built) {
  const bool stood_in = !recipe.toolchain().system.empty();
  const std::vector<SymbolUse> unresolved = unresolved_symbols(built.output);
  const auto missing = std::ranges::find_if(
      unresolved, [&](const SymbolUse& use) { return !stood_in || !pytorch_exports(recipe, use.symbol); });
  static const RE2 vector_maths(
      R"(error: (?:'(Sleef_\w+)' was not declared|use of undeclared identifier '(Sleef_\w+)'))");
  std::string by_gcc;
  std::string by_clang;
  if (missing != unresolved.end()) {
    built.message = describe_unresolved(*missing);
  } else if (!unresolved.empty()) {
    built.gap = fmt::format("assay's stand-in for PyTorch's libraries lacks {}", unresolved[0].symbol);
  } else if (stood_in && RE2::PartialMatch(built.output, vector_maths, &by_gcc, &by_clang)) {
    built.gap = fmt::format("assay's stand-in for SLEEF lacks {}{}", by_gcc, by_clang);
  }
}

}  // namespace

Built build_unit(const Recipe& recipe, const fs::path& header, const Driver* driver, const fs::path& folder,
                 Duration limit) {
  const Toolchain& toolchain = recipe.toolchain();
  const bool windows = toolchain.system == "windows";
  const bool links = toolchain.reach != "compiled";
  Built built;
  std::string source = "kernels.cpp";
  std::string undeclared;
  if (windows || !links) {
    source = "kernels.o";
    const bool compiled =
        run_compiler(recipe.compile(header, {"-c", "kernels.cpp", "-o", source}), folder, limit, built);
    if (compiled && windows) undeclared = audit_shim_calls(recipe, folder);
  }
  if (links && !built.failure) {
    const auto libraries = driver == nullptr ? std::vector<std::string>() : driver->libraries;
    run_compiler(recipe.build(source, header, "kernels.so", libraries), folder, limit, built);
  }
  if (!undeclared.empty()) {
    built.failure = Kind::link_error;
    built.message = undeclared;
    built.output += undeclared + '\n';
  } else if (built.failure) {
    explain_failure(recipe, built);
  } else {
    built.library = folder / (links ? "kernels.so" : "kernels.o");
  }
  return built;
}

Built probe_headers(const Recipe& recipe, const fs::path& cache, Duration limit) {
  const fs::path folder = cache / "probes" / recipe.key();
  const fs::path manifest_file = folder / "manifest.json";
  const Descriptor lock = lock_file(folder / "lock", true);
  Built built;
  if (const Json manifest = parse_json(fs::exists(manifest_file) ? read_file(manifest_file) : "");
      manifest.is_object() &&
      manifest.value("stamp", "") == stamp_of(manifest.value("headers", std::vector<std::string>()))) {
    fs::last_write_time(folder, fs::file_time_type::clock::now());
    return built;
  }
  write_file(folder / "probe.cpp", recipe.includes());
  if (run_compiler(recipe.compile("", {"-fsyntax-only", "-MD", "-MF", "depends", folder / "probe.cpp"}),
                   folder, limit, built)) {
    const auto headers = parse_depends(read_file(folder / "depends"));
    replace_file(manifest_file, to_text({{"stamp", stamp_of(headers)}, {"headers", headers}}));
  } else {
    explain_failure(recipe, built);
  }
  return built;
}

}  // namespace assay
