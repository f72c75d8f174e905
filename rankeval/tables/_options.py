"""The options that settle what a file leaves open, and how messages name them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from rankeval._utils import as_names, check_choice
from rankeval.exceptions import InputError

CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
    "censored": ("tie", "drop"),
    "duplicates": ("number",),
}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `read_table` describes each field.

    The flag of a field is its name with hyphens: `date_order` is `--date-order`.
    """

    sheet: str | int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] = ()
    censored: str | None = None
    duplicates: str | None = None
    max_file_mb: float = 4096
    max_unpacked_mb: float = 4096
    max_columns: int = 20_000

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(option(name), getattr(self, name), choices)
        for name in ("missing", "text"):
            object.__setattr__(self, name, as_names(getattr(self, name)))
        self._check_numbers()
        if self.delimiter is not None:
            mark = _DELIMITERS.get(str(self.delimiter), str(self.delimiter))
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
                raise InputError(
                    f"{option('delimiter')} must be one ASCII character, 'tab' or 'space'; "
                    f"got {self.delimiter!r}."
                )
            object.__setattr__(self, "delimiter", mark)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"{option('encoding')} must name a text encoding, such as 'utf-8' or "
                    f"'cp1252'; got {self.encoding!r}."
                ) from None

    def _check_numbers(self) -> None:
        for name, least in (("header_row", 1), ("skip_footer", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(
                    f"{option(name)} must be a whole number, {least} or more; got {value!r}."
                )
        for name in ("max_file_mb", "max_unpacked_mb", "max_columns"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and float(value) > 0):
                raise InputError(f"{option(name)} must be a positive number; got {value!r}.")


def option(name: str, value: str | None = None) -> str:
    """An option as both kinds of user type it.

    >>> option("date_order", "dmy")
    "--date-order dmy (date_order='dmy')"
    >>> option("sheet")
    '--sheet (sheet=)'
    """
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{flag} ({name}=)"
    return f"{flag} {value if value.isalnum() else repr(value)} ({name}={value!r})"
