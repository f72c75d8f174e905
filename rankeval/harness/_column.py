"""Pickles of `Column` name this module."""

from learners import Column as Column
