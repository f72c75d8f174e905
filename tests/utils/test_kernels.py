"""Kernels give the same numbers without the private parts of numba."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import rankeval as rk
from rankeval._utils import kernel, when_compiling

NUMBERS = """
import numpy as np, rankeval as rk
y, s = np.random.default_rng(0).normal(size=(2, 300))
numbers = [rk.iauc(y, s), rk.concordance(y.round(1), s.round(1), sample_weight=y**2)]
"""


@pytest.mark.slow
def test_plain_steps_stand_in_for_the_intrinsics(tmp_path):
    without = "import sys; sys.modules['rankeval._utils.intrinsics'] = None"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", f"{without}{NUMBERS}print(*numbers)"],
        env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    exec(NUMBERS, here := {"np": np, "rk": rk})
    assert list(map(float, done.stdout.split())) == pytest.approx(here["numbers"], rel=1e-13)


@pytest.mark.parametrize("compiled", [SimpleNamespace(), SimpleNamespace(_cache=object())])
def test_a_numba_without_the_cache_hooks_is_used_as_it_is(compiled, monkeypatch):
    monkeypatch.setattr(numba, "njit", lambda *_, **__: compiled)
    assert kernel(abs) is compiled


def test_a_compilation_is_announced_once_and_a_compiled_kernel_never():
    twice, said = numba.njit(lambda x: 2 * x), []
    with when_compiling(lambda: said.append("first")):
        assert (twice(1), twice(1.5)) == (2, 3)
    with when_compiling(lambda: said.append("again")):
        twice(2)
    assert said == ["first"]
