"""What the reader tells the user about the choices that it made."""

from dataclasses import dataclass, field


@dataclass
class Notes:
    """Plain sentences. Commands print them all; Python callers get only the warnings."""

    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, sentence: str) -> None:
        """Record a choice that the file itself settled."""
        self.sentences.append(sentence)

    def warn(self, sentence: str) -> None:
        """Record a guess, or a loss of data."""
        self.sentences.append(sentence)
        self.warnings.append(sentence)
