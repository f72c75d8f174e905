"""The metrics of one set of predictions, and what was warned of or raised on the way."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from rankeval.exceptions import TIED_LABELS, UNDEFINED, InputError, Message, Note, collecting
from rankeval.harness._records import Outcome
from rankeval.inference import mean_value
from rankeval.metrics import Metric, Target


def measured(outcome: Outcome, metrics: Mapping[str, Metric], target: Target) -> Outcome:
    """The outcome with a value (None if undefined) and any remark for each metric that it lacks."""
    values, remarks = dict(outcome.values), dict(outcome.remarks)
    for key in [key for key in metrics if key not in values]:
        scores = outcome.scores_for(metrics[key].needs_scale)
        with recording() as notes:
            try:
                value = mean_value(metrics[key], target, scores)
            except Exception as error:
                value = math.nan
                notes.insert(0, Note("metric-failed", "{error}", error=one_line(error)))
        if math.isnan(value):
            notes.append(Note(UNDEFINED, "Its value is undefined."))
        values[key] = None if math.isnan(value) else value
        if notes:
            remarks[key] = notes[0]
    return replace(outcome, values=values, remarks=remarks)


@contextmanager
def recording() -> Iterator[list[Note]]:
    """A list that holds, once the block ends, its notes and any library's warnings."""
    with collecting() as notes, warnings.catch_warnings(record=True) as caught:
        warnings.resetwarnings()
        # Deprecations are for a learner's author.
        for category in (DeprecationWarning, PendingDeprecationWarning):
            warnings.simplefilter("ignore", category)
        yield notes
    for text in (one_line(item.message) for item in caught):
        notes.append(text if isinstance(text, Note) else Note("warning", "{text}", text=text))
    # The benchmark has warned of ties once already.
    notes[:] = [note for note in dict.fromkeys(notes) if note.code != TIED_LABELS]


def one_line(error: object) -> str:
    """An error or a warning as a short text. One of our messages keeps both of its wordings."""
    if isinstance(error, Exception) and error.args and isinstance(error.args[0], Message):
        return error.args[0]
    text = " ".join(str(error).split())[:500]
    if isinstance(error, InputError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
