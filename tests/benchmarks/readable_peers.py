"""The readable models of the `imodels` package, fitted on label ranks. It is a peer, no more."""

from imodels import FIGSRegressor, HSTreeRegressorCV
from sklearn.tree import DecisionTreeRegressor

from learners import Encoded, RankTarget


def on_ranks(regressor):
    return RankTarget(Encoded(regressor, "one-hot"))


deep = DecisionTreeRegressor(max_depth=8, min_samples_leaf=5, random_state=0)
PEERS = {
    "shrunk-cart-on-ranks": on_ranks(HSTreeRegressorCV()),
    "deep-shrunk-cart-on-ranks": on_ranks(HSTreeRegressorCV(deep, max_leaf_nodes=None)),
    "figs-on-ranks": on_ranks(FIGSRegressor(max_rules=15)),
}
