"""The quick influence of unweighted rows equals the general one."""

import numpy as np
import pytest

import rankeval as rk
from rankeval.metrics import measure_each


@pytest.mark.parametrize("name", ["iauc", "concordance", "cma", "cpa", "spearman", "kendall_tau"])
@pytest.mark.parametrize("rows", [2, 3, 4, 51, 1000, 50_000])
def test_no_weights_are_equal_weights(name, rows):
    random = np.random.default_rng(rows)
    y = random.normal(size=rows)
    s = y + random.normal(size=rows)
    for labels, scores in [(y, s), (y.round(1), s), (y, s.round(1)), (y.round(1), s.round(1))]:
        quick, general = (
            measure_each(rk.get_metric(name), labels, {"s": scores}, weights)[0]
            for weights in (None, np.ones(rows))
        )
        found, expected = (own.influence(own.value())[1] for own in (quick, general))
        np.testing.assert_allclose(found, expected, atol=1e-11 / rows)
