"""Any model as a pickle, with the versions of the libraries whose objects it holds."""

import base64
import io
import pickle
import sys
from collections.abc import Mapping
from typing import Any

import cloudpickle

from rankeval.exceptions import InputError, Note, either


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.packages = {"rankeval"}

    def persistent_id(self, value: object) -> None:
        """Pickle shows each object to this method, which here only notes its package."""
        self.packages.add(type(value).__module__.partition(".")[0])


def _version(package: str) -> str | None:
    if package == "python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return getattr(sys.modules.get(package), "__version__", None)


def encode(model: object) -> dict[str, object]:
    pickler = _Pickler(buffer := io.BytesIO())
    try:
        pickler.dump(model)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"{type(model).__name__} cannot be saved: {error}.") from error
    names = ["python", *(pickler.packages - sys.stdlib_module_names)]
    return {
        "type": "pickle",
        "class": type(model).__name__,
        "libraries": {name: str(found) for name in names if (found := _version(name))},
        "base64": base64.b64encode(buffer.getvalue()).decode(),
    }


def decode(node: Mapping[str, Any], path: object, trusted: bool) -> Any:
    return unpickle(base64.b64decode(node["base64"]), node["libraries"], path, trusted)


def unpickle(content: bytes, libraries: Mapping[str, str], path: object, trusted: bool) -> Any:
    if trusted is not True:
        raise InputError.of(
            "{path} holds a pickle, which can run any code when it is loaded. If you trust "
            "whoever made it, pass {flag}.",
            path=path,
            flag=either("trusted=True", "--trust"),
        )
    then = ", ".join(f"{name} {version}" for name, version in libraries.items())
    try:
        model = pickle.loads(content)
    except Exception as error:  # A pickle runs its libraries' code, which can raise anything.
        advice = f" It was saved with {then}. Install those, or fit it again." if then else ""
        raise InputError(f"{path} cannot be loaded: {error!r}.{advice}") from error
    changed = [
        f"{name} {version} (now {now})"
        for name, version in libraries.items()
        if (now := _version(name) or version) != version
    ]
    if changed:
        Note(
            "other-versions",
            "{path} was pickled with {changed}, so its scores may differ. Fit it again.",
            path=path,
            changed=", ".join(changed),
        ).warn()
    return model
