"""The base of estimators that hand X, untouched, to another estimator."""

from sklearn.utils import Tags, get_tags

from learners._base import Ranker
from learners._fitting import Wrapping
from rankeval._utils import Estimator


class Wrapper(Wrapping, Ranker):
    """Takes the same input as the estimator in the parameter named by `_inner`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = getattr(self, self._inner)
        if hasattr(inner, "__sklearn_tags__"):
            tags.input_tags = get_tags(inner).input_tags
        return tags

    def _adopt_columns(self, fitted: Estimator) -> None:
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
