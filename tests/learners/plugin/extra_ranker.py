from sklearn.ensemble import ExtraTreesRegressor

from learners import Encoded, RankTarget


def extra_trees(**params):
    """Extremely randomised trees on the labels' ranks."""
    return RankTarget(Encoded(ExtraTreesRegressor(**params), "one-hot"))


extra_trees.search_space = {"min_samples_leaf": [1, 3, 10]}
