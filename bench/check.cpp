// Times the check on inputs of two sizes: real code, and shapes that would show quadratic work.

#include <fmt/format.h>

#include <chrono>

#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/check/analysis.hpp"

namespace assay {
namespace {

struct Input {
  std::string name;
  std::string head;
  std::string repeated;
};

double seconds_for(const Input& input, size_t size) {
  std::string text = input.head;
  while (text.size() < size) text += input.repeated;
  const auto start = std::chrono::steady_clock::now();
  analyse(text, input.name);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void run() {
  const fs::path data = project_folder() / "tests/data/check";
  const std::string kernel = "void helper(int n) {} void kernel(int ks0) {";
  const std::vector<Input> inputs{
      {"log", "", read_file(data / "2.6.0/two_graphs.log")},
      {"GEMM kernels", "", read_file(data / "2.14.1/gemm.py")},
      {"Triton kernels", "", read_file(data / "triton/mm.py")},
      {"nested loops", kernel, "for (int i = 0; i < ks0; i++) { n += i;"},
      {"open headers", kernel, "for ( helper( a<"},
      {"open comments", kernel, "/* \" '"},
      {"assignments", "void kernel() {}", "a = kernel(b = "},
  };
  fmt::print("{:<16}{:>8}{:>8}\n", "seconds for", "2 MiB", "8 MiB");
  for (const Input& input : inputs) {
    fmt::print("{:<16}{:>8.2f}{:>8.2f}\n", input.name, seconds_for(input, 2 * mebibyte),
               seconds_for(input, 8 * mebibyte));
  }
}

}  // namespace
}  // namespace assay

int main() try { assay::run(); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
