"""The infinitesimal jackknife: w_i ∂value/∂w_i for every row, in O(n log n).

A criterion is 1 − D/T, for the discordant and the total pair weight. A row's weight moves both
directly, through its own pairs, and through the amounts of the levels, which are ranks.
"""

import numpy as np

from rankeval.metrics._counting import DOWN, UP, discordance_behind, new_tree
from rankeval.metrics._criteria import CONCORDANCE, Criterion, Levels, sum_after, sum_before
from rankeval.metrics._jit import Floats
from rankeval.metrics._sample import Sample
from rankeval.metrics._statistics import Statistic
from rankeval.metrics._threads import both


def influence(statistic: Statistic, sample: Sample, value: float) -> Floats:
    """The influence of each row of one group, in the sample's order."""
    levels = Levels.of(sample.label_mass())
    criterion = statistic.criterion
    if statistic.scale == "label":
        criterion = criterion.for_levels(len(levels.mass))
    u, v = criterion.uv(levels)
    discordant_slope = _discordant_slope(criterion, sample, levels, u, v)
    total, total_slope = _total(criterion, levels, u, v)
    total_slope = sample.per_row(total_slope)
    if statistic.scale == "label":
        slope = ((1 - value) * total_slope - discordant_slope) / total
    else:
        divisor, relative_slope = _divisor(statistic, sample, total, total_slope)
        slope = (total_slope - 2 * discordant_slope) / divisor - value * relative_slope
    return slope if sample.weights is None else slope * sample.weights


def _discordant_slope(
    criterion: Criterion, sample: Sample, levels: Levels, u: Floats, v: Floats
) -> Floats:
    weights, top = sample.row_weights(), len(sample.score_bounds) - 2

    def one_side(side: int, own: Floats, other: Floats) -> tuple[Floats, Floats]:
        """For each row: the discordant weight behind it, and that weight times u − v."""
        tree, _ = new_tree(top + 1, weighted=True, tied=True)
        plain = np.empty(len(weights))
        discordance_behind(sample.bounds, sample.ranks, weights, top, side, tree, plain)
        if criterion == CONCORDANCE:
            return sample.per_level(weights * plain), plain
        scaled = weights * sample.per_row(other)
        sums = np.empty(len(weights))
        discordance_behind(sample.bounds, sample.ranks, scaled, top, side, tree, sums)
        np.multiply(sample.per_row(own), plain, out=scaled)
        with_u, with_v = (scaled, sums) if side == UP else (sums, scaled)
        np.subtract(with_u, with_v, out=sums)
        plain *= weights
        return sample.per_level(plain), sums

    (lower, slope), (higher, from_above) = both(
        lambda: one_side(UP, u, v), lambda: one_side(DOWN, v, u), len(weights)
    )
    slope += from_above
    if criterion.end_mass or criterion.between_mass or criterion.between_odds:
        # The discordant pairs that straddle each level, summed from the nearer end.
        net, middle = higher - lower, levels.median()
        straddling = np.concatenate(
            [sum_before(net[:middle]) - lower[:middle], -sum_after(net[middle:]) - higher[middle:]]
        )
        slope += sample.per_row(_through_amounts(criterion, levels, lower + higher, straddling))
    return slope


def _total(criterion: Criterion, levels: Levels, u: Floats, v: Floats) -> tuple[float, Floats]:
    """The total pair weight, and its slope in each level's weight."""
    mass, below, above = levels
    slope = u * below - sum_before(mass * v) + sum_after(mass * u) - v * above
    total = float((mass * slope).sum()) / 2
    return total, slope + _through_amounts(criterion, levels, mass * (below + above), below * above)


def _through_amounts(
    criterion: Criterion, levels: Levels, ending: Floats, straddling: Floats
) -> Floats:
    """The slope of Σ end · ending + between · straddling in each level's weight."""
    slope = criterion.end_mass * ending + criterion.between_mass * straddling
    if criterion.between_odds:
        mass, below, above = levels
        rate = criterion.between_odds * levels.odds() * straddling
        term = rate * mass * levels.odds()
        slope += rate - sum_after(term * above) - sum_before(term * below)
    return slope


def _divisor(
    statistic: Statistic, sample: Sample, total: float, total_slope: Floats
) -> tuple[float, Floats | float]:
    """What a coefficient divides by, and the slope of its logarithm for each row."""
    if statistic.scale == "c":
        whole, fewest = sample.row_weights().sum(), int(sample.groups[:, 1].min())
        return whole**2 * (fewest - 1) / (2 * fewest), 2 / whole
    if statistic.scale == "a":
        rows = Levels.of(sample.row_weights())
        pairs, slope = _total(CONCORDANCE, rows, *CONCORDANCE.uv(rows))
        return pairs, slope / pairs
    scores = Levels.of(sample.score_mass())
    other, slope = _total(statistic.criterion, scores, *statistic.criterion.uv(scores))
    return np.sqrt(total) * np.sqrt(other), (total_slope / total + slope[sample.ranks] / other) / 2
