"""The suites of `--suite`. docs/suites.md describes them.

Each is a file with two functions: `preload()`, which the host calls before it forks any worker, and
`assay_tests(device)`, which returns the tests.
"""
