#pragma once

#include <pybind11/pybind11.h>

namespace assay {

/// Serves the assay command on descriptor 3, until that closes and ends the process. It forks and reaps
/// workers itself, and gives every other message to `handle`. harness/process/worker.hpp is the other end.
[[noreturn]] void serve(const pybind11::function& handle);

/// The next line that is meant for Python. While it waits, it forks and reaps as the command asks.
std::string receive_line();

}  // namespace assay
