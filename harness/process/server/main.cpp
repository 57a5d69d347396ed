// assay-host PACKAGE_FOLDER: becomes the Python that it was built for, with assay_native on its path.
//
// It embeds no Python: not every one has a libpython, and conda-forge's is a little slower than its `python`.
#include <unistd.h>

#include <cstdio>
#include <filesystem>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("assay-host is started by the assay command\n", stderr);
    return 2;
  }
  std::error_code unknown;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
  const auto script = std::filesystem::path(argv[1]) / "assay_host.py";
  ::execl(ASSAY_PYTHON, ASSAY_PYTHON, script.c_str(), (prefix / "lib/assay").c_str(), nullptr);
  std::perror(ASSAY_PYTHON);
  return 2;
}
