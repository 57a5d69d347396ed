// Stands in for PyTorch's libraries where they cannot be had: on Windows and on Arm. It holds the few
// functions that kernels call to report a failed check. A kernel that needs another is a skip.
#include <torch/csrc/inductor/aoti_torch/c/shim.h>

#include <stdexcept>
#include <string>

#ifdef _WIN32
#define ASSAY_EXPORT __declspec(dllexport)
#else
#define ASSAY_EXPORT
#endif

// No ASSAY_EXPORT: as in the real DLL, PyTorch's header alone decides whether this is exported.
void aoti_torch_check(bool holds, const char*, const char*, uint32_t, const char* message) {
  if (!holds) throw std::runtime_error(message);
}

namespace c10::detail {

ASSAY_EXPORT void torchCheckFail(const char*, const char*, uint32_t, const char* message) {
  throw std::runtime_error(message);
}

ASSAY_EXPORT void torchCheckFail(const char*, const char*, uint32_t, const std::string& message) {
  throw std::runtime_error(message);
}

ASSAY_EXPORT void torchInternalAssertFail(const char*, const char*, uint32_t, const char* condition,
                                          const char* message) {
  throw std::runtime_error(std::string(condition) + message);
}

ASSAY_EXPORT void torchInternalAssertFail(const char*, const char*, uint32_t, const char* condition,
                                          const std::string& message) {
  throw std::runtime_error(condition + message);
}

}  // namespace c10::detail
