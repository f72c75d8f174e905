"""How the reader's messages name an option: both ways in Python, and as a flag in a command."""

import re

from rankeval import exceptions
from rankeval.exceptions import InputError, Message


def option(keyword: str, value: str | None = None) -> Message:
    """An option, with its value if one is given.

    >>> option("date_order", "dmy"), option("date_order", "dmy").command
    ("--date-order dmy (date_order='dmy')", '--date-order dmy')
    >>> option("sheet")
    '--sheet (sheet=)'
    """
    plain = exceptions.option(keyword, value)
    call = f"{keyword}=" if value is None else plain
    return exceptions.either(f"{plain.command} ({call})", plain.command)


def worded(template: str, /, **fields: object) -> Message:
    """A message in whose template ``{--date-order dmy}`` is ``option("date_order", "dmy")``."""
    for flag in re.findall(r"\{--([^}]+)", template):
        fields[f"--{flag}"] = option(*flag.replace("-", "_").split())
    return Message(template, **fields)


def refusal(found: str, advice: str, /, **fields: object) -> InputError:
    """An error that says what was found, in finished text, and what to do, in a template.

    >>> refusal("The sheet is empty.", "Choose another with {--sheet}.").args[0].command
    'The sheet is empty. Choose another with --sheet.'
    """
    return InputError.of("{found} {advice}", found=found, advice=worded(advice, **fields))
