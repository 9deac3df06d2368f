"""Sets of small numbers as Python integers, and their conversion to and from arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@cache
def _byte_members(position: int) -> list[tuple[int, ...]]:
    """Return, for each value of the byte at this `position` of a bitset, the elements that it
    holds."""
    table: list[tuple[int, ...]] = [()]
    for element in range(8 * position, 8 * position + 8):
        table += [(*others, element) for others in table]
    return table


def members(bitset: int) -> list[int]:
    """Return the elements of a `bitset`, in ascending order."""
    size, count = bitset.bit_length(), bitset.bit_count()
    found: list[int] = []
    if count < (5 if size <= 256 else 13):
        while bitset:
            found.append(top := bitset.bit_length() - 1)
            bitset ^= 1 << top
        return found[::-1]
    if size > 256:
        return list(np.flatnonzero(to_flags(bitset, size)).tolist())
    for position, byte in enumerate(bitset.to_bytes((size + 7) // 8, "little")):
        if byte:
            found += _byte_members(position)[byte]
    return found


def bitset(elements: Iterable[int]) -> int:
    """Return the integer that has a set bit for each of the `elements`."""
    result = 0
    for element in elements:
        result |= 1 << element
    return result


def as_integers(packed: Array) -> list[int]:
    """Return one bitset for each row of a matrix of `packed` little-endian words."""
    data, width = np.ascontiguousarray(packed), packed.shape[1] * packed.itemsize
    if not width:
        return [0] * len(packed)
    if width in (1, 2, 4, 8):
        return list(np.frombuffer(data, f"<u{width}").tolist())
    lines = np.frombuffer(data, f"V{width}").tolist()
    return list(map(int.from_bytes, lines, repeat("little")))  # type: ignore[arg-type]


def from_flags(flags: Array) -> list[int]:
    """Return one bitset for each row of a matrix of `flags`."""
    return as_integers(np.packbits(flags, axis=1, bitorder="little"))


def to_flags(bitset: int, size: int) -> Array:
    """Return a `bitset` over `size` elements as a Boolean array."""
    data = np.frombuffer(bitset.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(data, count=size, bitorder="little").view(bool)


def transposed(bitsets: Sequence[int], size: int) -> list[int]:
    """Return, for each of `size` elements, a bitset of the positions of the `bitsets` that have
    it."""
    if sum(map(int.bit_count, bitsets)) > 200 + len(bitsets) * size // 50:
        data = b"".join([each.to_bytes((size + 7) // 8, "little") for each in bitsets])
        packed = np.frombuffer(data, np.uint8).reshape(len(bitsets), -1)
        return from_flags(np.unpackbits(packed, axis=1, count=size, bitorder="little").T.copy())
    found = [0] * size
    for position, each in enumerate(bitsets):
        for element in members(each):
            found[element] |= 1 << position
    return found


def split(values: Array, rows: Array, count: int) -> list[list[int]]:
    """Return a list of the `values` in each of `count` rows. `rows` gives each value's row, and
    must be in ascending order."""
    flat = values.tolist()
    ends = np.bincount(rows, minlength=count).cumsum().tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends)]


class Lookup(dict[int, int]):
    """A dictionary that calls `compute` for a missing key, and keeps the result."""

    def __init__(self, compute: Callable[[int], int]) -> None:
        self._compute = compute

    def __missing__(self, key: int) -> int:
        value = self[key] = self._compute(key)
        return value


class Unions:
    """A function from a choice among some `bitsets`, itself a bitset, to the union of those chosen.

    It is quick for a choice that resembles a recent one, because it remembers the union for each
    byte of a choice and, for a long choice, for each half.
    """

    def __init__(self, bitsets: Sequence[int] | Mapping[int, int]) -> None:
        self._bitsets = bitsets
        self._bytes: dict[int, int] = {}
        self._halves: dict[tuple[int, int], int] = {}

    def __call__(self, chosen: int, start: int = 0) -> int:
        if (length := chosen.bit_length()) > _SHORT:
            found = self._halves.get((chosen, start))
            if found is None:
                half = 1 << (length - 1).bit_length() - 1
                found = self(chosen & (1 << half) - 1, start) | self(chosen >> half, start + half)
                if len(self._halves) > _REMEMBERED:
                    self._halves.clear()
                self._halves[chosen, start] = found
            return found
        found, known, key = 0, self._bytes, start << 5
        for byte in chosen.to_bytes(length + 7 >> 3, "little"):
            if byte:
                if (part := known.get(key + byte)) is None:
                    part, bitsets, first = 0, self._bitsets, key >> 5
                    for place in _PLACES[byte]:
                        part |= bitsets[first + place]
                    if len(known) > _REMEMBERED:
                        known.clear()
                    known[key + byte] = part
                found |= part
            key += 256
        return found


_PLACES = _byte_members(0)
# Up to this many bits in a choice, a pass over its bytes beats looking up its halves; a guess.
_SHORT = 128
_REMEMBERED = 5000  # This many unions are kept, which is 60 MB if each is over 100,000 elements.
