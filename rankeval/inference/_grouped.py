"""Scores measured inside each group or fold, and the means of those values."""

import math
from collections.abc import Mapping

import numpy as np

from rankeval._utils import Array, Floats, Mask, quoted
from rankeval.exceptions import InputError, Note, option
from rankeval.inference._design import Design
from rankeval.inference._intervals import ZERO, difference_bounds, skewed_tests, t_tests, two_sided
from rankeval.inference._means import Layout, Means
from rankeval.inference._per_group import (
    PerGroup,
    chance_by_group,
    groups_of,
    per_group,
    rows_by_group,
    with_chance,
)
from rankeval.inference._sampling import Finding, Sampling, clusters_of, gap_columns, group_weights
from rankeval.metrics import Measurement, warn_undefined

# A sample that lacks the rare values understates the skewness, most of all when that matters.
_BEND = 2.0
# At this skewness of the mean, one end of t's 90% interval misses 8% of the time.
_MOST_SKEW = 0.3
# The mean of more groups is normal enough for t alone.
_MOST_SHUFFLED = 5000


class Grouped(Sampling):
    """The independent units are the clusters or folds that hold the groups, or else the groups.

    In a comparison, a group in which a score has no value by its own doing counts as chance.
    """

    def __init__(
        self, scores: Mapping[str, Measurement], design: Design, *, is_comparison: bool = True
    ) -> None:
        super().__init__(scores, design)
        self.groups = groups_of(self.target)
        self.rows = rows_by_group(self.target)
        self.clusters, self.chance = self._clusters(), chance_by_group(self.measured[0])
        self.sizes = np.ones(len(self.rows))
        if design.average == "size":
            self.sizes = group_weights(self.target, self.groups.codes, len(self.rows))
        self.own: list[PerGroup] = []
        for place, measured in enumerate(self.measured):
            with self.about(place):
                own = per_group(measured, design.min_size)
                if is_comparison:
                    own = with_chance(measured, own, self.chance, design.min_size)
            self.own.append(own)
        self.values = np.array([own.values for own in self.own])
        self.has_value = ~np.isnan(self.values)
        self.test_share = self._test_share() if design.folds else 0.0
        self.method = self._layout(self.rows > 0).method

    def _clusters(self) -> Array | None:
        """The cluster that each group lies in."""
        if (clusters := self.target.clusters) is None:
            return None
        codes, found = self.groups.codes, np.zeros(len(self.rows), np.intp)
        found[codes] = clusters.codes
        if (astray := found[codes] != clusters.codes).any():
            row, outer = astray.argmax(), "fold" if self.design.folds else "cluster"
            raise InputError.of(
                "Each group must lie inside one {outer}, but the group {group} has rows in both "
                "{first} and {second}. Leave {option} out, or make each {outer} hold whole groups.",
                outer=outer,
                group=quoted(self.groups.ids[[codes[row]]].astype(str)[0]),
                first=quoted(clusters.ids[clusters.codes[row]]),
                second=quoted(clusters.ids[found[codes[row]]]),
                option=option(outer),
            )
        if not self.design.folds:
            clusters_of(self.target)  # It refuses a lone cluster.
        return found

    def _test_share(self) -> float:
        """n_test / n_train, where each fold was predicted by a model fitted on the others."""
        folds = np.count_nonzero((self.target.clusters or self.groups).sizes())
        if folds < 2:
            raise InputError.of("{@fold} has one value only. An interval needs at least two folds.")
        return 1 / (int(folds) - 1)

    def _layout(self, used: Mask) -> Layout:
        sizes, clusters = self.sizes[used], None
        if self.clusters is not None:
            clusters = np.unique(self.clusters[used], return_inverse=True)[1]
            if self.design.average == "cluster":
                sizes = 1 / np.bincount(clusters)[clusters]
        series = (self.design.lags, self.groups.are_dates)
        return Layout(sizes / sizes.sum(), clusters, *series, self.test_share)

    def interval(self, place: int, confidence: float) -> tuple[float, float]:
        used = self.has_value[place]
        layout, values = self._layout(used), self.values[[place]][:, used]
        return self._ends(layout.means(values), layout.skew(values[0]), confidence)

    def _ends(self, means: Means, skew: float, confidence: float) -> tuple[float, float]:
        """A few groups can hold most of the mean of a top's metric, so its long tail gets room."""
        bend = _BEND * skew if self.metric.is_about_top else 0.0
        found = skewed_tests(*means[:3], math.nan, bend, confidence).first()
        low, high = np.clip(found[2:4], *self.metric.bounds).tolist()
        return low, high

    def _finding(self, place: int) -> Finding:
        used, confidence = self.has_value[place], self.design.confidence
        layout, values = self._layout(used), self.values[[place]][:, used]
        if not used.any():
            first = self.own[place].reasons[0]
            reason = f"every group was skipped, the first because of this: {first}"
            warn_undefined(f"The mean {self.metric.name}", reason)
        means, skew, count = layout.means(values), layout.skew(values[0]), int(used.sum())
        mean, se = means.mean.item(), means.se.item()
        low, high = self._ends(means, skew, confidence)
        if not self.metric.is_about_top and abs(layout.skew(values[0], 3)) > _MOST_SKEW:
            Note(
                "skewed-groups",
                "A few groups lie far {side} the others, so the interval of the mean can be too "
                "short on that side. Look at each group's value.",
                side="above" if skew > 0 else "below",
            ).warn()
        chance, test, p_value, t, share = self.metric.chance, "none", math.nan, math.nan, math.nan
        if self.chance is not None and used.any():
            if chance is None:
                chance = float(self.chance[used] @ layout.shares)
            excess = values - self.chance[used]
            t, p_value, test = self._against_chance(place, layout, excess, chance)
            share = float((excess * (1 if self.metric.higher_is_better else -1) > ZERO).mean())
        return Finding(
            *(mean, low, high, int(self.rows[used].sum()), se, chance, p_value, confidence),
            method=self.method,
            test=test,
            n_clusters=_count(layout.clusters),
            n_groups=count,
            n_skipped=len(used) - count,
            lags=int(means.lags[0]),
            t=t,
            share_above_chance=share,
            df=means.df.item(),
        )

    def gaps(self, place: int, others: Array, confidence: float) -> dict[str, Array]:
        shared = self.has_value[place] & self.has_value[others]
        if (shared != shared[0]).any():
            each = [self.gaps(place, others[[at]], confidence) for at in range(len(others))]
            return {key: np.hstack([one[key] for one in each]) for key in each[0]}
        used = shared[0]
        layout, first, second = self._layout(used), self.values[place, used], self.values[others]
        if not used.any():
            warn_undefined("The difference", "no group has a value for both scores")
        gaps = first - second[:, used]
        means = layout.means(gaps, np.abs(first).max(initial=0))
        tests = t_tests(*means[:3], 0, difference_bounds(self.metric.bounds), confidence)
        np.fmax(tests.p_value, layout.flipped_p(gaps, self.design.seed), out=tests.p_value)
        own = layout.mean(np.vstack([first, second[:, used]]))
        return gap_columns(own[0], own[1:], tests, int(self.rows[used].sum())) | {
            "n_groups": np.full(len(others), used.sum()),
            "n_clusters": np.full(len(others), _count(layout.clusters)),
            "lags": means.lags,
        }

    def _against_chance(
        self, place: int, layout: Layout, excess: Floats, chance: float
    ) -> tuple[float, float, str]:
        """t, the p-value and the test's name, for the values' excess over chance."""
        means = layout.means(excess, abs(chance))
        t = means.mean.item() / (means.se.item() or math.nan)
        p_value, other, test = two_sided(t, means.df).item(), math.nan, "sign-flip"
        if not self.metric.is_about_top:
            other = layout.flipped_p(excess, self.design.seed).item()
        elif means.se.item() > 0 and len(layout.shares) <= _MOST_SHUFFLED:
            # Hits are rare, and groups that happen to have too few also show too little variance.
            own, used = self.measured[place].shuffled_variances(), self.has_value[place]
            if own is not None and (noise := math.sqrt(own[used] @ layout.shares**2)) > 0:
                # Half a step of the mean is the correction for continuity.
                step = np.diff(np.unique(excess)).min() * layout.shares.min()
                z = max(0.0, abs(means.mean.item()) - step / 2) / noise
                other, test = two_sided(z).item(), "permutation"
        p_value = float(np.fmax(p_value, other))
        return t, p_value, test if p_value == other else "t"


def _count(clusters: Array | None) -> int | None:
    return None if clusters is None else int(clusters.max(initial=-1)) + 1
