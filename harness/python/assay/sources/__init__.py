"""Where tests come from: cases, test classes, scripts, suites and headers."""
