// Runs kernels that cannot be loaded into Python: those built with a sanitizer, for Windows or for Arm.
// The toolchain under test compiles this file. harness/python/assay/backends/kernel_runner.py is the other
// end.
//
// Numbers are eight bytes, little-endian. A block is its size and then its bytes.
//   request: library (block), symbol (block), count, buffers (blocks), count, slots (two numbers each)
//   reply:   status, message (block), the same buffers (blocks)
// A slot is a buffer's number from 1 and an offset into it, or 0 and the argument itself.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <csignal>
#else
#include <dlfcn.h>
#include <unistd.h>
#endif

namespace {

enum class Status : std::uint8_t { returned, threw, not_loaded };
using Entry = const char* (*)(const void* slots);

// As PyTorch's allocator aligns.
constexpr size_t alignment = 64;

#ifdef _WIN32

void* allocate(size_t size) { return _aligned_malloc(size, alignment); }
void release(void* memory) { _aligned_free(memory); }

Entry load(const std::string& library, const std::string& symbol, std::string& error) {
  std::wstring path(library.size() + 1, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, library.c_str(), -1, path.data(), static_cast<int>(path.size()));
  const HMODULE module = LoadLibraryW(path.c_str());
  const FARPROC entry = module == nullptr ? nullptr : GetProcAddress(module, symbol.c_str());
  if (entry == nullptr) error = "Windows error " + std::to_string(GetLastError());
  return reinterpret_cast<Entry>(reinterpret_cast<void*>(entry));
}

/// Left alone, a fault would start a debugger or open a dialogue, and the test would hang.
void prepare_process() {
  _setmode(0, _O_BINARY);
  _setmode(1, _O_BINARY);
  std::signal(SIGABRT, [](int) { TerminateProcess(GetCurrentProcess(), 3); });
  AddVectoredExceptionHandler(0, [](EXCEPTION_POINTERS* fault) -> LONG {
    const DWORD code = fault->ExceptionRecord->ExceptionCode;
    if (code >> 28 != 0xC) return EXCEPTION_CONTINUE_SEARCH;  // Not a fault: a C++ exception, say.
    std::fprintf(stderr, "Windows exception 0x%lX%s\n", code,
                 code == EXCEPTION_ACCESS_VIOLATION ? " (access violation)" : "");
    std::fflush(stderr);
    return TerminateProcess(GetCurrentProcess(), 4);
  });
}

#else

void* allocate(size_t size) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

void release(void* memory) { std::free(memory); }

Entry load(const std::string& library, const std::string& symbol, std::string& error) {
  void* module = dlopen(library.c_str(), RTLD_NOW);
  void* entry = module == nullptr ? nullptr : dlsym(module, symbol.c_str());
  if (entry == nullptr) error = dlerror();
  return reinterpret_cast<Entry>(entry);
}

void prepare_process() {}

#endif

void receive(void* bytes, size_t size) {
  if (std::fread(bytes, 1, size, stdin) != size) std::_Exit(0);  // The test is over.
}

std::uint64_t receive_number() {
  std::uint64_t number = 0;
  receive(&number, sizeof number);
  return number;
}

std::string receive_text() {
  std::string text(receive_number(), '\0');
  receive(text.data(), text.size());
  return text;
}

void send_number(std::FILE* replies, std::uint64_t number) {
  std::fwrite(&number, sizeof number, 1, replies);
}

void send_block(std::FILE* replies, const void* bytes, size_t size) {
  send_number(replies, size);
  std::fwrite(bytes, 1, size, replies);
}

struct Buffer {
  void* bytes;
  size_t size;
};

void serve_call(std::FILE* replies) {
  const std::string library = receive_text();
  const std::string symbol = receive_text();
  // Each has an allocation of its own and not a byte more, so that a sanitizer sees any step outside.
  std::vector<Buffer> buffers(receive_number());
  for (Buffer& buffer : buffers) {
    buffer.size = receive_number();
    buffer.bytes = allocate(buffer.size);
    receive(buffer.bytes, buffer.size);
  }
  std::vector<std::uint64_t> slots(receive_number());
  for (std::uint64_t& slot : slots) {
    const std::uint64_t buffer = receive_number();
    slot = receive_number() + (buffer == 0 ? 0 : reinterpret_cast<std::uintptr_t>(buffers[buffer - 1].bytes));
  }

  std::string message;
  Status status = Status::not_loaded;
  if (const Entry entry = load(library, symbol, message)) {
    const char* thrown = entry(slots.data());
    status = thrown == nullptr ? Status::returned : Status::threw;
    if (thrown != nullptr) message = thrown;
  }
  std::fflush(nullptr);
  send_number(replies, static_cast<std::uint64_t>(status));
  send_block(replies, message.data(), message.size());
  for (const Buffer& buffer : buffers) send_block(replies, buffer.bytes, buffer.size);
  std::fflush(replies);
  for (const Buffer& buffer : buffers) release(buffer.bytes);
}

}  // namespace

int main() {
  prepare_process();
  // What a kernel prints must not land among the replies.
  std::FILE* replies = fdopen(dup(1), "wb");
  dup2(2, 1);
  for (;;) serve_call(replies);
}
