"""The library's messages in the words of the command line: flags for Python's keywords."""

import re

from rankeval.exceptions import for_command

_QUOTED = r"""(?:(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# The reader names both, as in --date-order dmy (date_order='dmy').
_BOTH = re.compile(rf"(--[a-z-]+(?: (?:{_QUOTED}|\w+))?) \([a-z_]+=(?:{_QUOTED})?\)")
_KEYWORDS = (
    "average|cluster|confidence|cv|gap|inner_cv|lags|min_size|n_jobs|n_resamples|repeats|rerun|"
    "run|seeds|seed|threads|timeout|time|tune"
)
_RENAMED = {"n_jobs": "jobs", "n_resamples": "resamples"}
_SUBJECT = re.compile(
    rf"(?:^|(?<=[.:] ))({_KEYWORDS})(?:=| (?=must |needs |applies |does not apply|has one ))"
)
_PHRASES = {
    "Give within or cluster, not both. With within,": (
        "Give --within or --cluster, not both. With --within,"
    ),
    "and lags allows": "and --lags allows",
    "so it needs within": "so it needs --within",
    "pass them as dates, or set lags": "write them as dates, or set --lags",
    "Use cma, which counts every pair.": "cma counts every pair, and is given beside it.",
    "is undefined, and so NaN": "is undefined",
    "give time and gap": "give --time and --gap",
    "give time alone": "give --time alone",
    "without time. Give time too": "without --time. Give --time too",
    "needs a gap:": "needs --gap:",
    "values of time": "values of --time",
    "as time requires. Pass a number as cv, or splits that run forward.": "as --time requires.",
    "on both sides. Pass a number as cv, or splits that keep each group whole.": "on both sides.",
    "Check cv, test and gap": "Check --cv, --test and --gap",
    "Check y.": "Check --label.",
    "group of within": "group of --within",
    "groups of within": "groups of --within",
    "at prediction time, drop it": "at prediction time, leave it out with --drop",
    "for split_by, time, within or weights": "for --split-by, --time, --within or --weight",
    "split_by": "--split-by",
    "inner_cv": "--inner-cv",
    "y_true": "the label",
    "Use iauc and iroc_curve, or split the labels with level=.": "Use --metric iauc.",
    ", or pass {name: (X, y)}": ", or give a file",
    ", or None;": ";",
    " or learners.available()": "",
    "Pass a dict, with a name for each.": "Give each once.",
    " Use summary().": "",
}
# Quoted text is the user's own, so it is matched first and kept.
_PHRASE = re.compile("|".join([_QUOTED, *map(re.escape, _PHRASES)]))


def reworded(message: object) -> str:
    """
    >>> reworded("n_jobs must be a positive whole number; got 0.")
    '--jobs must be a positive whole number; got 0.'
    >>> reworded("Pass --date-order dmy (date_order='dmy') for 'split_by'.")
    "Pass --date-order dmy for 'split_by'."
    """
    text = _BOTH.sub(r"\1", " ".join(str(for_command(message)).splitlines()))
    text = _PHRASE.sub(lambda found: _PHRASES.get(found[0], found[0]), text)
    return _SUBJECT.sub(
        lambda found: f"--{_RENAMED.get(found[1], found[1]).replace('_', '-')} ", text
    )
