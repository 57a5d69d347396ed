import pytest

from assay.worker.startup import name_conda_prefix

name_conda_prefix()


@pytest.fixture
def check_against():
    """Checks a subject with another function in the place of its compiled code, so that nothing is compiled."""
    from assay import Call, Program
    from assay.backends.inductor import InductorBackend
    from assay.check import check

    class StandIn(InductorBackend):
        def __init__(self, function):
            super().__init__()
            self.call = function

        def compile(self, subject, options):
            return self

        def failed_guards(self):
            return []

    def run(subject, compiled, *args, options=None, **fields):
        return check(Program(subject, [Call("given", args)], **fields), StandIn(compiled), options)

    return run
