"""Finding a study's learner and data again, to fit the one on all of the other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rankeval._utils import Estimator, check_choice, imports_code, listed
from rankeval.exceptions import InputError, Note
from rankeval.harness._arguments import check_cv
from rankeval.harness._dataset import Dataset
from rankeval.harness._entries import open_entry
from rankeval.harness._fit_dataset import fit_prepared
from rankeval.harness._inputs import Inputs
from rankeval.harness._planning.data import Data, OneDataset, named_datasets, prepare
from rankeval.harness._planning.learners import PreparedLearner, prepare_learners
from rankeval.harness._planning.sources import Sources
from rankeval.harness._records import DatasetInfo, LearnerInfo


@dataclass(frozen=True)
class Study:
    """What a result knows of how it was made. ``metric`` names the one that tunes."""

    inputs: Inputs
    learners: Mapping[str, LearnerInfo]
    metric: str
    settings: Mapping[str, Any]

    def refit(
        self, learner: PreparedLearner, info: DatasetInfo, given: OneDataset | None
    ) -> Estimator:
        """The learner, fitted on a data set of the study or on the rows given in its place."""
        metric = self.inputs.metric(self.metric)
        if metric is None and learner.info.tuned:
            raise InputError(
                f"{learner.info.name!r} was tuned by {self.metric}, which a store does not hold. "
                "Run the benchmark again with the same store, and refit that result."
            )
        if given is None:
            dataset = self.inputs.datasets.get(info.name) or _reopened(info)
        else:
            dataset = named_datasets({info.name: given})[info.name]
        data = prepare(dataset)
        _warn_of_changes(info, dataset, data)
        cv = self.inputs.cv if dataset.cv is None else check_cv(dataset.cv)
        inner_cv, seed = self.settings["inner_cv"], self.settings["seed"]
        return fit_prepared(learner, dataset, data, metric, cv, inner_cv, seed).model

    def learner(self, asked: str | Estimator, was_typed: bool) -> PreparedLearner:
        """One of the study's learners, by its name or its spec; or an estimator."""
        tune, seed = self.settings["tune"], self.settings["seed"]
        if not isinstance(asked, str):
            return prepare_learners([asked], 0, seed, Sources())[0]
        by_spec = {info.spec: name for name, info in self.learners.items()}
        name = asked if asked in self.learners else by_spec.get(asked, asked)
        check_choice("learner", name, self.learners)
        if name in self.inputs.learners:
            return self.inputs.learners[name]
        if (spec := self.learners[name].spec) is None:
            raise InputError(
                f"{name!r} was given as an object, which a store does not hold. Pass the estimator "
                f"as learner. It was {self.learners[name].description}."
            )
        if imports_code(spec) and not (was_typed and asked == spec):
            raise InputError(
                f"{name!r} imports code, and no code is run on a store's word. If you trust it, "
                f"pass learner={spec!r}."
            )
        return prepare_learners({name: spec}, tune, seed, Sources())[0]


def _reopened(info: DatasetInfo) -> Dataset:
    if info.origin is None or info.origin.keys().isdisjoint({"file", "dataset"}):
        raise InputError(f"A store does not hold the features of {info.name!r}. Pass them as data.")
    found = open_entry(info.name, info.origin)
    return found.get(info.name) or found[f"{info.name}: {info.label}"]


def _warn_of_changes(info: DatasetInfo, dataset: Dataset, data: Data) -> None:
    changes = []
    if len(data.y) != info.rows:
        changes.append(f"{len(data.y):,} rows, not {info.rows:,}")
    if differ := sorted(set(data.feature_names) ^ set(info.features)):
        changes.append(f"other features ({listed(differ)})")
    changes += [f"no {role}" for role in info.roles if getattr(dataset, role) is None]
    if dataset.lower_is_better != info.lower_is_better:
        changes.append("the label's other direction")
    if changes:
        text = "This is not the data that the study compared the learners on. It has {changes}."
        Note("other-data", text, changes="; ".join(changes)).warn()
