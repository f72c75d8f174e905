"""Another name for `rankeval.datasets`, which programs may have imported."""

from rankeval.datasets import *  # noqa: F403
