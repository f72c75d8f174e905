"""Notes on what happened in the fits, for the reader of a result."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rankeval.exceptions import Note
from rankeval.harness._records import Outcome, Run, unweighted_note

_WARNINGS_SHOWN = 3


def outcome_notes(run: Run, outcomes: Sequence[Outcome]) -> Iterator[Note]:
    """Notes on the outcomes, which are in the order of ``run.folds``."""
    if missing := sum(outcome.status == "missing" for outcome in outcomes):
        yield Note(
            "unfinished",
            "The run is unfinished: {count} of {total} results are missing. "
            "Run it again with the same store to complete it.",
            count=missing,
            total=len(outcomes),
        )
    by_learner: dict[str, list[Outcome]] = {info.name: [] for info in run.learners}
    for fold, outcome in zip(run.folds, outcomes, strict=True):
        by_learner[fold.learner].append(outcome)
    for name, own in by_learner.items():
        about = {"learner": name, "folds": len(own)}
        for status, verb in (("failed", "failed"), ("timeout", "timed out")):
            if errors := [outcome.error for outcome in own if outcome.status == status]:
                text = "{learner!r} {verb} on {times} of {folds} folds. The first: {error}"
                yield Note(status, text, **about, verb=verb, times=len(errors), error=errors[0])
        if any(outcome.unweighted for outcome in own):
            yield unweighted_note(name)
        for metric in run.metrics:
            if remarks := [o.remarks[metric.key] for o in own if metric.key in o.remarks]:
                text = "{metric} of {learner!r}, on {times} of {folds} folds: "
                yield remarks[0].after(text, **about, metric=metric.name, times=len(remarks))
        warned = Counter(note for outcome in own for note in outcome.warnings)
        for note, times in warned.most_common(_WARNINGS_SHOWN):
            yield note.after(
                "{learner!r} warned on {times} of {folds} folds: ", **about, times=times
            )
