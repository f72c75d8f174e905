"""Finding a study's learner and data again, to fit the one on all of the other."""

from typing import TYPE_CHECKING

from rankeval._utils import Estimator, check_choice, listed
from rankeval.exceptions import InputError, Note
from rankeval.harness._dataset import Dataset
from rankeval.harness._entries import open_entry
from rankeval.harness._fit_dataset import Fitted, fit_prepared
from rankeval.harness._planning.arguments import check_cv
from rankeval.harness._planning.data import Data, OneDataset, named_datasets, prepare
from rankeval.harness._planning.learners import PreparedLearner, prepare_learners
from rankeval.harness._planning.sources import Sources
from rankeval.harness._records import DatasetInfo

if TYPE_CHECKING:
    from rankeval.harness._results import BenchmarkResult


def refit(
    result: "BenchmarkResult",
    name: str | None = None,
    learner: str | Estimator | None = None,
    given: OneDataset | None = None,
) -> Fitted:
    """`BenchmarkResult.refit`, with all that is known of the fit."""
    inputs, settings = result._inputs, result.settings
    if not isinstance(name, str | None):
        # The data itself stands in the place of its name.
        given, name = name, next((k for k, v in inputs.datasets.items() if v is name), None)
    if name is None and len(result.datasets) == 1:
        (name,) = result.datasets
    check_choice("dataset", name, result.datasets)
    info = result.datasets[str(name)]
    asked = best_learner(result, info.name) if learner is None else learner
    prepared = _learner(result, asked, was_typed=learner is not None)
    metric = inputs.metric(main := next(iter(result.metrics)))
    if metric is None and prepared.info.tuned:
        raise InputError(
            f"{prepared.info.name!r} was tuned by {main}, which a store does not hold. Run the "
            "benchmark again with the same store, which fits nothing, and refit that result."
        )
    dataset = named_datasets({info.name: given})[info.name] if given is not None else None
    dataset = dataset or inputs.datasets.get(info.name) or _reopened(info)
    data = prepare(dataset)
    _warn_of_changes(info, dataset, data)
    cv = inputs.cv if dataset.cv is None else check_cv(dataset.cv)
    return fit_prepared(prepared, dataset, data, metric, cv, settings["inner_cv"], settings["seed"])


def best_learner(result: "BenchmarkResult", dataset: str) -> str:
    """The name of the learner that leads a data set by the first metric."""
    table = result.summary()
    for name in table.loc[table["best"] & (table["dataset"] == dataset), "learner"]:
        return str(name)
    raise InputError(f"No learner has a value on every fold of {dataset!r}, so none is the best.")


def _learner(result: "BenchmarkResult", asked: str | Estimator, was_typed: bool) -> PreparedLearner:
    tune, seed = result.settings["tune"], result.settings["seed"]
    if not isinstance(asked, str):
        return prepare_learners([asked], 0, seed, Sources())[0]
    by_spec = {info.spec: name for name, info in result.learners.items()}
    name = asked if asked in result.learners else by_spec.get(asked, asked)
    check_choice("learner", name, result.learners)
    if name in result._inputs.learners:
        return result._inputs.learners[name]
    if (spec := result.learners[name].spec) is None:
        raise InputError(
            f"{name!r} was given as an object, which a store does not hold. Pass the estimator as "
            f"learner. It was {result.learners[name].description}."
        )
    imports = ":" in spec.partition("(")[0] and not spec.startswith("column:")
    if imports and not (was_typed and asked == spec):
        raise InputError(
            f"{name!r} imports code, and no code is run on a store's word. If you trust it, pass "
            f"learner={spec!r}."
        )
    return prepare_learners({name: spec}, tune, seed, Sources())[0]


def _reopened(info: DatasetInfo) -> Dataset:
    if info.origin is None:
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
