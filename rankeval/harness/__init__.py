"""Benchmarks: learners × data sets × splits, run in isolation, stored and summarised."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
