"""Parsing cells: the untyped values of one column into numbers, dates, booleans or text."""
