"""Sentences on what happened in the fits, for the reader of a result."""

from collections import Counter
from collections.abc import Sequence

from rankeval.harness._records import Outcome, Run

_WARNINGS_SHOWN = 3


def outcome_notes(run: Run, outcomes: Sequence[Outcome]) -> list[str]:
    """Notes on the outcomes, which are in the order of ``run.cells``."""
    notes = []
    if missing := sum(outcome.status == "missing" for outcome in outcomes):
        notes.append(
            f"The run is unfinished: {missing} of {len(outcomes)} results are missing. "
            "Run it again with the same store to complete it."
        )
    by_learner: dict[str, list[Outcome]] = {info.name: [] for info in run.learners}
    for cell, outcome in zip(run.cells, outcomes, strict=True):
        by_learner[cell.learner].append(outcome)
    for name, own in by_learner.items():
        of = f"of {len(own)} folds"
        for status, verb in (("failed", "failed"), ("timeout", "timed out")):
            if errors := [outcome.error for outcome in own if outcome.status == status]:
                notes.append(f"{name!r} {verb} on {len(errors)} {of}. The first: {errors[0]}")
        if any(outcome.unweighted for outcome in own):
            notes.append(
                f"{name!r} takes no sample weights, so it was fitted unweighted. "
                "Its metrics are weighted."
            )
        for metric in run.metrics:
            if remarks := [o.remarks[metric.key] for o in own if metric.key in o.remarks]:
                notes.append(f"{metric.name} of {name!r}, on {len(remarks)} {of}: {remarks[0]}")
        warned = Counter(text for outcome in own for text in outcome.warnings)
        for text, count in warned.most_common(_WARNINGS_SHOWN):
            notes.append(f"{name!r} warned on {count} {of}: {text}")
    return notes
