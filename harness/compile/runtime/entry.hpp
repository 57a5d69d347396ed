// Opens every file of kernels that assay compiles. It stands in for Inductor's Python bindings.
#include <cstdint>
#include <cstdio>
#include <exception>

union AssaySlot {
  void* pointer;
  std::int64_t integer;
  double real;
};

inline const char* assay_keep_message(const char* text) {
  static char message[2048];
  std::snprintf(message, sizeof message, "%s", text);
  return message;
}

#ifdef _WIN32
#define ASSAY_EXPORT __declspec(dllexport)
#else
#define ASSAY_EXPORT
#endif

#define ASSAY_ENTRY(symbol, call)                                       \
  extern "C" ASSAY_EXPORT const char* symbol(const AssaySlot* slots) {  \
    try {                                                               \
      call;                                                             \
      return nullptr;                                                   \
    } catch (const std::exception& error) {                             \
      return assay_keep_message(error.what());                          \
    } catch (...) {                                                     \
      return "the kernel threw something that is not a std::exception"; \
    }                                                                   \
  }
