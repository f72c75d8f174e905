"""The metrics on a real-valued label: checks, one statistic, one float.

All take `y_true` and `y_score`, where a higher score should mean a higher label; `sample_weight`,
where an integer weight acts as repeated rows; and `nan_policy`, "raise" or "omit".
"""

from typing import Any, Literal

import numpy as np

from rankeval._utils import check_choice
from rankeval.metrics._criteria import CMA, CONCORDANCE, CPA, TRIPLET, UNIFORM
from rankeval.metrics._inputs import NanPolicy, as_numbers, check_pair, check_rows
from rankeval.metrics._sample import ranked, rescaled
from rankeval.metrics._statistics import Statistic

Weighting = Literal["triplet", "uniform"]

_IAUCS = {"triplet": Statistic(TRIPLET), "uniform": Statistic(UNIFORM)}
_TAUS = {
    "a": Statistic(CONCORDANCE, "a"),
    "b": Statistic(CONCORDANCE, "b"),
    "c": Statistic(CONCORDANCE, "c"),
}
SPEARMAN = Statistic(CMA, "b")


def iauc_statistic(weighting: str = "triplet") -> Statistic:
    check_choice("weighting", weighting, _IAUCS)
    return _IAUCS[weighting]


def tau_statistic(variant: str = "b") -> Statistic:
    check_choice("variant", variant, _TAUS)
    return _TAUS[variant]


def _measure(
    name: str, statistic: Statistic, y_true: Any, y_score: Any, weight: Any, nan_policy: str
) -> float:
    (labels, scores), weights, _ = check_pair(y_true, y_score, weight, nan_policy)
    return statistic.reported(name, ranked(labels, scores, weights))


def iauc(
    y_true: Any,
    y_score: Any,
    *,
    weighting: Weighting = "triplet",
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """The integrated AUC of Clémençon and Achab (2017): 0.5 is chance, and 1 is perfect.

    "triplet" is P(s < s′ | Y < Y″ < Y′), ties in the score counting half. "uniform" is the mean,
    over the labels y, of the AUC of the rows above y against those below it. With two label
    levels both are the AUC. Neighbouring levels are never compared, so heavily tied labels draw
    a warning: use `cma` for them.

    >>> iauc([1, 2, 3, 4, 5, 6], [3, 1, 2, 6, 4, 5])
    0.9
    """
    return _measure("iauc", iauc_statistic(weighting), y_true, y_score, sample_weight, nan_policy)


def concordance(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    """P(s < s′ | Y < Y′), ties in the score counting half.

    This is the paper's "Kendall τ", Harrell's C without censoring, and (1 + Somers' D) / 2.

    >>> concordance([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5])
    0.8
    """
    statistic = Statistic(CONCORDANCE)
    return _measure("concordance", statistic, y_true, y_score, sample_weight, nan_policy)


def kendall_tau(
    y_true: Any,
    y_score: Any,
    *,
    variant: Literal["a", "b", "c"] = "b",
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """Kendall's coefficient, in [−1, 1]. Variants "b" and "c" equal SciPy's.

    Variant "a" divides by the weight of all pairs of different rows. Repeating a row would add
    tied pairs to that, so there alone an integer weight is not the same as repeats.

    >>> kendall_tau([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5])
    0.6
    """
    statistic = tau_statistic(variant)
    return _measure("kendall_tau", statistic, y_true, y_score, sample_weight, nan_policy)


def spearman(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    """Spearman's ρ: the correlation of the two mid-ranks, in [−1, 1].

    >>> spearman([1, 2, 3, 4, 5], [2, 1, 3, 5, 4])
    0.8
    """
    return _measure("spearman", SPEARMAN, y_true, y_score, sample_weight, nan_policy)


def cma(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    """The coefficient of monotone association (arXiv:2510.17994).

    It is concordance with each pair weighted by the distance between its labels' mid-ranks:
    close to `iauc` on continuous labels, and sound on tied ones.

    >>> cma([1, 2, 3, 4, 5], [2, 1, 3, 5, 4])
    0.9
    """
    return _measure("cma", Statistic(CMA), y_true, y_score, sample_weight, nan_policy)


def cpa(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    """The coefficient of predictive ability (arXiv:1912.01956).

    It is concordance with each pair weighted by how many levels apart its labels are.

    >>> cpa([1, 3, 4], [1, 3, 2])
    0.75
    """
    return _measure("cpa", Statistic(CPA), y_true, y_score, sample_weight, nan_policy)


def mse(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    """The mean squared error. It means something only if the score is on the label's scale.

    >>> mse([1, 2], [1, 4])
    2.0
    """
    given = {"y_true": y_true, "y_score": y_score}
    converted = {name: as_numbers(values, name) for name, values in given.items()}
    (labels, scores), weights, _ = check_rows(given, sample_weight, nan_policy, converted)
    scaled = None if weights is None else rescaled(weights)
    return float(np.average((labels - scores) ** 2, weights=scaled))
