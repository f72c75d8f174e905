"""Ranking when the label is a real number: metrics, their uncertainty, and benchmarks.

The public names are listed in `__init__.pyi`. Each loads on first use, so that a call to `iauc`
imports neither pandas nor scikit-learn.
"""

import lazy_loader

from rankeval._version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
