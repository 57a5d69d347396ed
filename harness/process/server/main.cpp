// assay-host PACKAGE_FOLDER: the fork server. It embeds the Python that it was built for, and runs
// assay_host.py with the module assay_native on the path.
#ifdef ASSAY_EMBEDS_PYTHON
#include <pybind11/embed.h>
#endif
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

namespace {

using PythonCommand = std::array<const char*, 3>;

#ifdef ASSAY_EMBEDS_PYTHON
/// Does what `python SCRIPT ARGUMENT` does. Python finds its venv and `sys.executable` from the first word.
void run_python(const PythonCommand& words) {
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  pybind11::initialize_interpreter(&config, static_cast<int>(words.size()), words.data());
  try {
    pybind11::eval_file(words[1], pybind11::module_::import("__main__").attr("__dict__"));
  } catch (pybind11::error_already_set& error) {
    error.restore();
    PyErr_Print();
  }
}
#else
/// A Python that has no library to embed takes this process over.
void run_python(const PythonCommand& words) {
  ::execl(words[0], words[0], words[1], words[2], nullptr);
  std::perror(words[0]);
}
#endif

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("assay-host is started by the assay command");
  const auto modules =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/assay";
  const auto script = std::filesystem::path(argv[1]) / "assay_host.py";
  run_python({ASSAY_PYTHON, script.c_str(), modules.c_str()});
  return 2;  // Serving never returns.
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
