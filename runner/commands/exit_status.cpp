#include "runner/commands/exit_status.hpp"

#include "harness/base/error.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"

namespace assay {

int exit_status_of(const std::function<int()>& command) {
  try {
    const int status = command();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw Error("cannot write all of the output", "Free some space, or send it elsewhere.");
    return status;
  } catch (const Interrupted&) {
    return interrupted_status;
  } catch (const Error& error) {
    print_error(error.what(), error.hint());
  } catch (const std::exception& error) {
    print_error(error.what(), "");
  }
  return 2;
}

}  // namespace assay
