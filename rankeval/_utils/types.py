"""The types that the parts share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]
Mask: TypeAlias = NDArray[np.bool_]
# One id a row, such as a date or a name.
Ids: TypeAlias = ArrayLike | Sequence[Hashable]


class Sparse(Protocol):
    def tocsr(self) -> Any: ...


# An array, a list of rows, a pandas or Polars frame, or a SciPy sparse matrix.
Features: TypeAlias = ArrayLike | Sparse


class Estimator(Protocol):
    """What scikit-learn calls an estimator. Each takes its own kinds of table."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> ArrayLike: ...


# What gives scores: a fitted estimator, or a function of the features.
Model: TypeAlias = Estimator | Callable[[Any], ArrayLike]
