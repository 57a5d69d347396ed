"""The suites of `--suite`. docs/opinfo.md and docs/models.md describe them.

Each is a file with two functions: `preload(request, options)`, which the fork server calls before it forks any
worker, and `assay_tests(device, options)`, which returns the tests.
"""
