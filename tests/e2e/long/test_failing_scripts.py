from runs import Run


def test_a_script_that_fails_is_never_a_pass(assay, tmp_path):
    start = b"\xef\xbb\xbfimport random, torch\r\nseen = []\r\n"
    start += b"torch.compile(torch.sin, backend=lambda graph, _: seen.append(1) or graph)(torch.ones(2))\r\n"
    (tmp_path / "compiled.py").write_bytes(start + b"assert not seen, 'it was compiled'\r\n")
    (tmp_path / "late.py").write_bytes(start + b"raise SystemExit(3)\r\n")
    (tmp_path / "early.py").write_text("import torch\nraise KeyError('soon')\ntorch.compile(abs)(1)\n")
    (tmp_path / "tool.py").write_text("import re\nre.compile('x')\nif __name__ == '__main__':\n    1 / 0\n")
    (tmp_path / "random.py").write_text("import assay\n")
    table = "compiled.* xfail mismatch:assertion # planted\n"
    run = Run(assay, tmp_path / "_out", tmp_path, table=table)
    assert len(run.results) == 3
    assert "KeyError: 'soon'" in run.one("early", failures=["case-error"])["findings"][0]["message"]
    assert "it was compiled" in run.one("compiled.sin.lambda", verdict="xfail")["findings"][0]["message"]
    assert "exited with status 3" in run.one("late.sin.lambda", failures=["case-error"])["findings"][0]["message"]
