"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one as it was."""
    target, pieces = Path(path).resolve(), [content] if isinstance(content, bytes) else content
    if target.exists() and not target.is_file() and not target.is_dir():
        # A device or a pipe cannot be replaced, only written to.
        with target.open("wb") as file:
            file.writelines(pieces)
        return
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
