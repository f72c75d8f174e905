"""The settings that say how scores of the same rows get their uncertainty."""

from dataclasses import dataclass
from typing import Literal, get_args

from rankeval._utils import check_choice, check_confidence, check_count
from rankeval.exceptions import InputError, option

Method = Literal["auto", "analytic", "bootstrap"]
Average = Literal["equal", "size", "cluster"]
Lags = int | Literal["auto"]


@dataclass(frozen=True)
class Design:
    """With `folds`, the target's clusters, or else its groups, are a cross-validation's folds."""

    confidence: float = 0.95
    method: Method = "auto"
    n_resamples: int = 1000
    seed: int = 0
    lags: Lags = "auto"
    min_size: int = 2
    average: Average = "equal"
    folds: bool = False

    def check(self, cluster: object, within: object, fold: object = None) -> None:
        """Refuse bad settings, and those that would be silently ignored."""
        check_confidence(self.confidence)
        check_choice("method", self.method, get_args(Method))
        check_choice(option("average"), self.average, get_args(Average))
        check_count(option("n_resamples"), self.n_resamples, 2)
        check_count(option("seed"), self.seed, 0)
        check_count(option("min_size"), self.min_size, 1)
        if isinstance(self.lags, str) and self.lags != "auto":
            template = "{@lags} must be 'auto' or a whole number; got {lags!r}."
            raise InputError.of(template, lags=self.lags)
        if self.lags != "auto":
            check_count(option("lags"), self.lags, 0)
        if template := self._conflict(cluster is not None, within is not None, fold is not None):
            given = {key: option(key, getattr(self, key)) for key in ("average", "method")}
            raise InputError.of(template, **given)

    def _conflict(self, cluster: bool, within: bool, fold: bool) -> str | None:
        if fold and cluster:
            return (
                "Give {@fold} or {@cluster}, not both. With {@fold}, each fold counts as one "
                "observation, so clusters that lie inside one fold are allowed for already."
            )
        if self.lags != "auto" and not within:
            return "{@lags} applies to per-group values, so it needs {@within}."
        if self.lags != "auto" and (cluster or fold):
            return (
                "{@lags} is for a series of dates, so it goes with neither {@cluster} nor {@fold}."
            )
        if self.average == "cluster" and not (within and cluster):
            return "{average} averages each cluster's groups, so it needs {@within} and {@cluster}."
        if not (within or fold) and (self.min_size, self.average) != (2, "equal"):
            return "{@min_size} and {@average} apply to groups, so they need {@within}."
        if (within or fold) and self.method == "bootstrap":
            return "{method} does not apply to a mean over groups or folds."
        return None
