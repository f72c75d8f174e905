"""Scores measured inside each group or fold, and the means of those values."""

import math
from collections.abc import Mapping

import numpy as np

from rankeval._utils import Array, Floats, Mask, quoted
from rankeval.exceptions import InputError, option
from rankeval.inference._design import Design
from rankeval.inference._intervals import ZERO, difference_bounds, two_sided
from rankeval.inference._means import Layout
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
        means = self._layout(used).means(self.values[[place]][:, used])
        return means.tests(math.nan, self.metric.bounds, confidence).first()[2:4]

    def _finding(self, place: int) -> Finding:
        used, confidence = self.has_value[place], self.design.confidence
        layout, values = self._layout(used), self.values[[place]][:, used]
        if not used.any():
            first = self.own[place].reasons[0]
            reason = f"every group was skipped, the first because of this: {first}"
            warn_undefined(f"The mean {self.metric.name}", reason)
        means = layout.means(values)
        mean, se, low, high, _ = means.tests(math.nan, self.metric.bounds, confidence).first()
        chance, test, p_value, t, share = self.metric.chance, "none", math.nan, math.nan, math.nan
        if self.chance is not None and used.any():
            if chance is None:
                chance = float(self.chance[used] @ layout.shares)
            excess = values - self.chance[used]
            t, p_value, test = self._against_chance(layout, excess, mean, chance)
            share = float((excess * (1 if self.metric.higher_is_better else -1) > ZERO).mean())
        count = int(used.sum())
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
        tests = means.tests(0, difference_bounds(self.metric.bounds), confidence)
        np.fmax(tests.p_value, layout.flipped_p(gaps, self.design.seed), out=tests.p_value)
        own = layout.mean(np.vstack([first, second[:, used]]))
        return gap_columns(own[0], own[1:], tests, int(self.rows[used].sum())) | {
            "n_groups": np.full(len(others), used.sum()),
            "n_clusters": np.full(len(others), _count(layout.clusters)),
            "lags": means.lags,
        }

    def _against_chance(
        self, layout: Layout, excess: Floats, mean: float, chance: float
    ) -> tuple[float, float, str]:
        """t, the p-value and the test's name, for the values' excess over chance."""
        means, least = layout.means(excess, abs(chance)), self.metric.bounds[0]
        t, flipped = means.mean.item() / (means.se.item() or math.nan), math.nan
        if not self.metric.is_about_top:
            flipped = layout.flipped_p(excess, self.design.seed).item()
        elif -math.inf < least <= mean < chance:
            # Hits are rare, and too few of them also show too little variance, as counts do.
            t *= math.sqrt((mean - least) / (chance - least))
        p_value = float(np.fmax(two_sided(t, means.df).item(), flipped))
        return t, p_value, "sign-flip" if p_value == flipped else "t"


def _count(clusters: Array | None) -> int | None:
    return None if clusters is None else int(clusters.max(initial=-1)) + 1
