import functools


def copy_tests(template, other, suffix):
    for name, method in vars(template).items():
        if name.startswith("test_"):
            setattr(other, f"{name}_{suffix}", functools.wraps(method)(lambda self, method=method: method(self)))


def marked_failing(method):
    method._expected_failure_codegen_dynamic = True
    return method
