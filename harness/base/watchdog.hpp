#pragma once

#include <string>

// A process that is killed outright cannot end its descendants, and the system ends only its children.
// The watchdog outlives it, and kills whatever carries its mark: a compiler's helpers, a case's subprocesses.
namespace assay {

/// Starts the watchdog, unless it is on watch.
void post_watchdog();

/// An entry for the environment of each program that this process starts. No other process has the same.
const std::string& watchdog_mark();

}  // namespace assay
