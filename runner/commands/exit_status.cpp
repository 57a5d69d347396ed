#include "runner/commands/exit_status.hpp"

#include <cstdlib>
#include <new>
#include <system_error>

#include "harness/base/error.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"

namespace assay {
namespace {

/// Ends the process on the spot. An exception could abort it, since the destructor of a JSON value
/// allocates. The watchdog ends the children.
[[noreturn]] void exit_for_lack_of_memory() {
  std::fflush(stdout);
  std::fputs("assay: error: out of memory\n  Raise the limit on memory, lower -j, or give smaller files.\n",
             stderr);
  std::_Exit(2);
}

}  // namespace

int exit_status_of(const std::function<int()>& command) {
  std::set_new_handler(exit_for_lack_of_memory);
  try {
    const int status = command();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw Error("cannot write all of the output", "Free some space, or send it elsewhere.");
    return status;
  } catch (const Interrupted&) {
    return interrupted_status;
  } catch (const Error& error) {
    print_error(error.what(), error.hint());
  } catch (const std::bad_alloc&) {
    exit_for_lack_of_memory();
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again) {
      print_error("out of memory or of processes: a thread could not start",
                  "Raise those limits, or lower -j.");
    } else {
      print_error(error.what(), "");
    }
  } catch (const std::exception& error) {
    print_error(error.what(), "");
  }
  return 2;
}

}  // namespace assay
