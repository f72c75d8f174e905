import pytest
from harness_zoo import Compiling, linear, run
from rich.console import Console

from rankeval.harness import benchmark


@pytest.mark.slow
def test_one_fit_for_each_set_of_kernels_goes_first_and_the_rest_after_the_baselines(inline):
    entries = ["crank(max_depth=1)", "treerank(max_depth=1)", "constant", "rank-booster"]
    names = {}
    for entry in entries:
        run([entry], cv=2)
        names[inline[-1].learner] = entry[:5]
    run(entries, cv=2)
    order = [names[task.learner] for task in inline[8:]]
    assert order == ["crank", "rank-", "const", "const", "crank", "treer", "treer", "rank-"]


@pytest.mark.slow
@pytest.mark.parametrize(("terminal", "times"), [(True, 1), (False, 0)])
def test_a_terminal_is_told_once_that_workers_compile(monkeypatch, capsys, terminal, times):
    monkeypatch.setattr(Console, "is_terminal", terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert benchmark([Compiling()], linear(), cv=2, n_jobs=1).failures.empty
    assert capsys.readouterr().err.count("Compiling") == times
