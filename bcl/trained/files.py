"""Opening XGBoost's and LightGBM's files.

Both libraries trust a file's sizes and indices, and crash or hang on a damaged one. So those are
checked here first.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.trained.boosters import LINEAR_LEAVES, VECTORS
from bcl.trained.model_parts import Unmatched

_FORMATS = (
    "Save it with XGBoost's save_model as .json or .ubj, or with LightGBM's save_model as text."
)
# A file may claim fewer features or classes than this, since the libraries allocate for them all.
_MOST = 10**6
_NUMBERS = dict(zip(b"iUIlLdD", (">i1", ">u1", ">i2", ">i4", ">i8", ">f4", ">f8")))


def _require(*conditions: object) -> None:
    """Raise `ValueError`, which marks the file as damaged, unless all the `conditions` hold."""
    if not all(conditions):
        raise ValueError("the file is damaged")


def _within(numbers: Sequence[int | str], end: int) -> bool:
    """Return whether all the `numbers` are at least 0 and below `end`."""
    return all(0 <= int(number) < end for number in numbers)


def _ubjson(stream: BytesIO, kind: int | None = None) -> Any:
    """Read the next value from a `stream`, in as much of Universal Binary JSON as XGBoost writes.
    `kind` is the value's type marker, if that has been read already."""

    def take(size: int) -> bytes:
        _require(size >= 0, len(found := stream.read(size)) == size)
        return found

    def numbers(kind: int, count: int) -> list[float]:
        own = np.dtype(_NUMBERS[kind])
        return list(np.frombuffer(take(count * own.itemsize), own).tolist())

    kind = take(1)[0] if kind is None else kind
    if kind == ord("S"):
        return take(_ubjson(stream)).decode()
    if kind == ord("{"):
        found = {}
        while (kind := take(1)[0]) != ord("}"):
            key = take(_ubjson(stream, kind)).decode()
            found[key] = _ubjson(stream)
        return found
    if kind != ord("["):
        return numbers(kind, 1)[0]
    if (mark := take(1)) == b"#":
        return [_ubjson(stream) for _ in range(_ubjson(stream))]
    kind, counted = take(2)
    _require(mark == b"$", counted == ord("#"))
    return numbers(kind, _ubjson(stream))


def _require_not_newer(written: Sequence[int], installed: str) -> None:
    """Refuse a file from a later release. XGBoost would open it, and may misread it silently."""
    major, minor = map(int, written[:2])
    if (major, minor) > tuple(map(int, installed.split(".")[:2])):
        raise InputError(
            f"XGBoost {major}.{minor} wrote it, and the older {installed} that is installed may"
            f' read it as another model. Upgrade: pip install "xgboost>={major}.{minor}"'
        )


def _check_xgboost_subsets(tree: Json) -> None:
    """Raise unless a `tree` has a list of categories for just those nodes that split on one."""
    sizes, nodes = tree["categories_sizes"], tree["categories_nodes"]
    _require(
        nodes == np.flatnonzero(tree["split_type"]).tolist(),
        _within(tree["split_type"], 2),
        len(sizes) == len(nodes) and min(sizes, default=1) > 0,
        [*tree["categories_segments"], len(tree["categories"])] == [0, *accumulate(sizes)],
        _within(tree["categories"], _MOST),
    )


def _check_xgboost_categories(stored: Json, width: int) -> None:
    """Raise unless the `stored` names of the categories of so many columns agree in their sizes."""
    counts = []
    for own in stored["enc"]:
        if ends := own.get("offsets"):
            _require(ends == sorted(ends), (ends[0], ends[-1]) == (0, len(own["values"])))
        counts.append(len(ends) - 1 if ends else len(own["values"]))
    _require(len(counts) == width, stored["feature_segments"] == [0, *accumulate(counts)])
    _require(len(stored["sorted_idx"]) == sum(counts), _within(stored["sorted_idx"], max(counts)))


def _check_lightgbm_subsets(tree: Mapping[str, Sequence[str]]) -> None:
    """Raise unless each split of a `tree` on categories names one of its sets of them."""
    (count,) = map(int, tree["num_cat"])
    kinds = zip(tree["decision_type"], tree["threshold"])
    _require(_within([place for kind, place in kinds if int(kind) & 1], count))
    if count:
        ends = list(map(int, tree["cat_boundaries"]))
        _require(len(ends) == count + 1, ends == sorted(set(ends)))
        _require((ends[0], ends[-1]) == (0, len(tree["cat_threshold"])))
        _require(_within(tree["cat_threshold"], 2**32))


def _categorical_columns(text: str) -> list[int]:
    """Return the columns that the `text` of a LightGBM model declares as categories."""
    found = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    return list(map(int, found[1].split(","))) if found else []


def _check_xgboost(learner: Json) -> None:
    """Raise unless the sizes and indices of a `learner` agree, and it is of a kind that can be
    read."""
    sizes, own = learner["learner_model_param"], learner["gradient_booster"]
    width, groups = int(sizes["num_feature"]), max(1, int(sizes["num_class"]))
    targets = int(sizes.get("num_target", 1))
    _require(width, targets, _within([width, sizes["num_class"], targets], _MOST))
    _require(len(learner["feature_names"]) in (0, width))
    _require(len(learner.get("feature_types", ())) in (0, width))
    if own["name"] == "gblinear":
        raise Unmatched("XGBoost", "its booster is gblinear")
    model = own.get("gbtree", own)["model"]
    trees, rounds = model["trees"], model.get("iteration_indptr")
    _require(
        [tree["id"] for tree in trees] == list(range(len(trees))),
        len(model["tree_info"]) == len(own.get("weight_drop", trees)) == len(trees),
        _within(model["tree_info"], groups * targets),
        int(model["gbtree_model_param"].get("num_parallel_tree", 1)) > 0,
        rounds is None or (rounds == sorted(rounds) and (rounds[0], rounds[-1]) == (0, len(trees))),
    )
    if model.get("cats", {}).get("enc"):
        _check_xgboost_categories(model["cats"], width)
    for tree in trees:
        _check_xgboost_subsets(tree)
        if int(tree["tree_param"]["size_leaf_vector"]) > 1:
            raise Unmatched("XGBoost", VECTORS)
        _require(int(tree["tree_param"]["size_leaf_vector"]) >= 0)
        left, right, parents = tree["left_children"], tree["right_children"], tree["parents"]
        _require(_within(parents[1:], len(left)), int(tree["tree_param"]["num_feature"]) == width)
        _require(len(tree["split_type"]) == len(left) == int(tree["tree_param"]["num_nodes"]))
        for node, children in enumerate(zip(left, right, strict=True)):
            if children != (-1, -1):
                _require(min(children) > 0, children[1] == children[0] + 1)
                _require(0 <= tree["split_indices"][node] < width)
                _require(*(parents[child] == node for child in children))


def _checked_lightgbm(text: str) -> str:
    """Check the sizes and indices in the `text` of a LightGBM model, and return it without what
    prediction does not need, such as the trees' sizes and the columns' ranges."""
    _require("\0" not in text)  # LightGBM would stop reading there.
    lines = [line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text)]
    kept = [line for line in lines[: lines.index("end of trees")] if "tree_sizes=" not in line]
    head, *trees = (
        {
            key: values.split()
            for key, _, values in (line.partition("=") for line in part.split("\n"))
        }
        for part in re.split(r"\nTree=\d+\n", "\n".join(kept))
    )
    (width,), (groups,) = map(int, head["max_feature_idx"]), map(int, head["num_class"])
    _require(trees, head["num_tree_per_iteration"] == head["num_class"], 0 < groups < _MOST)
    _require(len(trees) == len(next((x for x in lines if "tree_sizes=" in x), "").split() or trees))
    stated = [word for word in head.get("objective", ()) if word.startswith("num_class:")]
    _require(
        len(trees) % groups == 0, stated == [f"num_class:{groups}"] or (not stated and groups == 1)
    )
    for tree in trees:
        if tree.get("is_linear") == ["1"]:
            raise Unmatched("LightGBM", LINEAR_LEAVES)
        _check_lightgbm_subsets(tree)
        (size,) = map(int, tree["num_leaves"])
        _require(len(tree["leaf_value"]) == size, tree.get("is_linear", ["0"]) == ["0"])
        fields = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
        _require(*(len(tree[key]) == size - 1 for key in fields))
        # LightGBM's dump writes NaN as 0, but its predictions do not treat it so.
        _require(not np.isnan(np.array(tree["threshold"] + tree["leaf_value"], float)).any())
        # A leaf is a negative number. Each node but the root is the child of one node.
        children = sorted(map(int, tree["left_child"] + tree["right_child"]))
        _require(size == 1 or children == [*range(-size, 0), *range(1, size - 1)])
        _require(_within(tree["split_feature"], width + 1))
    ranges = "feature_infos=" + " ".join(["none"] * len(head["feature_names"]))
    kept = [ranges if line.startswith("feature_infos=") else line for line in kept]
    categories = [line for line in lines if line.startswith("pandas_categorical:")]
    return "\n".join([*kept, "end of trees", "", *categories, ""])


@contextmanager
def _library(name: str) -> Iterator[ModuleType]:
    """Import and yield the library with this `name`, and blame the file for any error in the
    block."""
    try:
        library = import_module(name)
    except ImportError:
        raise InputError(f"this model needs {name}. Install it: pip install {name}") from None
    try:
        yield library
    except InputError:
        raise
    except Exception as error:  # each library has its own kinds
        raise InputError(
            f"{name} cannot read it; it may be damaged or cut short. {_FORMATS}"
        ) from error


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Yield the booster in the file at `path`. An error inside the block, such as one in reading
    the booster's parts, is reported as damage to the file."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}).") from None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    plain = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if plain.startswith(b"{"):
        with _library("xgboost") as xgboost:
            binary = plain.startswith(b"{L")
            document = _ubjson(BytesIO(plain)) if binary else json.loads(plain)
            _require_not_newer(document["version"], xgboost.__version__)
            _check_xgboost(document["learner"])
            yield xgboost.Booster(model_file=bytearray(plain))
    elif plain.startswith(b"tree"):
        with _library("lightgbm") as lightgbm:
            booster = lightgbm.Booster(model_str=_checked_lightgbm(text := plain.decode()))
            booster.params["categorical_column"] = columns = _categorical_columns(text)
            _require(_within(columns, booster.num_feature()))
            yield booster
    elif data.startswith(b"\x80"):
        raise InputError(f"this is a pickle, and opening one can run any code. {_FORMATS}")
    else:
        raise InputError(f"this is no model of XGBoost or LightGBM. {_FORMATS}")
