"""From a library's model, or from its file, to its parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from bcl.errors import InputError, at
from bcl.trained import boosters
from bcl.trained.parts import Parts, Unmatched

_BOOSTERS = {
    ("xgboost", "Booster"): boosters.read_xgboost,
    ("xgboost", "XGBClassifier"): boosters.read_xgboost,
    ("xgboost", "XGBRFClassifier"): boosters.read_xgboost,
    ("lightgbm", "Booster"): boosters.read_lightgbm,
    ("lightgbm", "LGBMClassifier"): boosters.read_lightgbm,
}
_FORMATS = (
    "Save it with XGBoost's save_model as .json or .ubj, or with LightGBM's save_model as text."
)


@contextmanager
def _library(name: str) -> Iterator[Any]:
    try:
        library = import_module(name)
    except ImportError:
        raise InputError(f"this model needs {name}. Install it: pip install {name}") from None
    try:
        yield library
    except Exception as error:  # each library has its own kinds
        raise InputError(f"{name} cannot read it; it may be cut short. {_FORMATS}") from error


def _opened(path: Path) -> Any:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}).") from None
    plain = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if plain.startswith(b"{"):
        with _library("xgboost") as xgboost:
            return xgboost.Booster(model_file=bytearray(plain))
    if plain.startswith(b"tree"):
        with _library("lightgbm") as lightgbm:
            # With the sizes of its trees, LightGBM aborts the process on a damaged file.
            lines = plain.decode().splitlines()
            lines.index("end of trees")
            text = "\n".join(line for line in lines if not line.startswith("tree_sizes="))
            return lightgbm.Booster(model_str=text + "\n")
    pickled = "this is a pickle, and opening one can run any code" if data[:1] == b"\x80" else ""
    raise InputError(f"{pickled or 'this is no model of XGBoost or LightGBM'}. {_FORMATS}")


def parts_of(model: Any) -> Parts:
    """Raises `Unmatched` for a model that can be run, but not read."""
    if isinstance(model, str | PathLike):
        with at(str(model)):
            model = _opened(Path(model))
    kind = type(model).__module__.partition(".")[0], type(model).__name__
    if kind in _BOOSTERS:
        if not getattr(model, "__sklearn_is_fitted__", lambda: True)():
            raise InputError(f"this needs a fitted {kind[1]}. Call its fit first.")
        return _BOOSTERS[kind](model)
    if hasattr(model, "__sklearn_tags__") and not isinstance(model, type):
        from bcl.trained import scikit

        return scikit.read(model)
    if callable(getattr(model, "predict", model)) and not isinstance(model, type):
        raise Unmatched(getattr(model, "__name__", kind[1]), "its workings cannot be read")
    raise InputError("this needs a fitted model of scikit-learn, XGBoost or LightGBM.")
