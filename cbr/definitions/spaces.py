"""The casebases that a search of all casebases covers. The search and the checker both read this.

A `Frame` is a casebase without its cases. It lists every case that the casebase could have, and a
solver chooses among them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import combinations, pairwise, product
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.options import either, option
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.definitions.algebra import Algebra, Circuit
from cbr.definitions.aspects import Docket
from cbr.definitions.built_in import precedents
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.hierarchy import nodes
from cbr.reading.hierarchy import Hierarchy, parse_hierarchy

MAX_FEATURES = 10  # each one more takes about ten times as long
MAX_CANDIDATES = 2 << MAX_FEATURES  # possible cases; a stated limit
MAX_WITH_REASONS = 7000  # the same, counting each reason; enough for 8 factors
MAX_FRAMES = 5000  # ways to give the features their sides and tiers; a stated limit
OUTCOMES = ("-", "+")
LEVELS = ("low", "middle", "high")  # of a dimension
FIRST_YEAR = 2001
LOWEST = "trial"  # the court whose law is searched; a court that does not bind it has no bearing
Above = Mapping[str, Sequence[str]]
# For each number of courts, each way in which all can bind the lowest.
COURTS: Sequence[Sequence[Above]] = (
    [{}],
    [{LOWEST: []}],
    [{"appeal": [LOWEST], LOWEST: []}],
    [
        {"supreme": ["appeal"], "appeal": [LOWEST], LOWEST: []},
        {"north": [LOWEST], "south": [LOWEST], LOWEST: []},
    ],
)
Tiers = Sequence[Sequence[str]]  # most preferred first, and without the last


class Candidate(NamedTuple):
    """A possible case. Its `reason` has a pair of an index and a rank for each feature named."""

    ranks: tuple[int, ...]
    outcome: int
    reason: tuple[tuple[int, int], ...] | None = None
    findings: tuple[int, ...] = ()
    court: str | None = None
    year: int | None = None

    def renamed(self, order: Sequence[int]) -> "Candidate":
        """Return it with its features in this `order`."""
        reason = self.reason and tuple(sorted((order.index(i), rank) for i, rank in self.reason))
        return self._replace(ranks=tuple(self.ranks[i] for i in order), reason=reason)

    @property
    def details(self) -> dict[str, str]:
        """Its court and its year, where it has them."""
        given = {"court": self.court, "year": self.year}
        return {key: str(value) for key, value in given.items() if value is not None}


def _rankings(names: Sequence[str]) -> Iterator[list[list[str]]]:
    """Yield every way to put the `names` in tiers."""
    yield []
    for size in range(1, len(names)):
        for first in combinations(names, size):
            for rest in _rankings([name for name in names if name not in first]):
                yield [list(first), *rest]


def _runs(names: Sequence[str]) -> Iterator[list[list[str]]]:
    """Yield every way to put the `names` in tiers up to renaming, fewest tiers first."""
    for count in range(max(1, len(names))):
        for cut in combinations(range(1, len(names)), count):
            yield [list(names[a:b]) for a, b in pairwise((0, *cut))]


def _in_tiers(names: Sequence[str], tiers: Tiers) -> list[list[int]]:
    """Return the indices of the features in each tier, the last included."""
    listed = [[names.index(name) for name in tier] for tier in tiers]
    return [*listed, [i for i in range(len(names)) if not any(i in tier for tier in listed)]]


@dataclass(frozen=True)
class Space:
    """The casebases over so many `features`, of which the last are `dimensions` and the rest are
    factors, or else over the leaves of a `hierarchy`.

    They have at most `max_cases`. They have conflicts only if `incoherent`, and a case with no
    factors only if `empty_case`. Factors have either of the `sides`, cases have any `reasons`, and
    they come in `any_order` with repeats, where these are set. Each is the law of the lowest of so
    many `courts`, decided on so many `dates`, unless those are 0.
    """

    features: int
    max_cases: int | None = None
    incoherent: bool = False
    empty_case: bool = False
    sides: bool = False
    reasons: bool = False
    dimensions: int = 0
    courts: int = 0
    dates: int = 0
    any_order: bool = False
    hierarchy: Json | None = None

    @staticmethod
    def of(options: Json) -> "Space":
        """Return the space that these `options` describe. Any others among them are ignored."""
        given = ((field.name, options.get(field.name)) for field in fields(Space))
        return Space(**{name: value for name, value in given if value is not None})

    def options(self) -> dict[str, object]:
        """Return it as plain data, without what is at its default."""
        given = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in given if value != field.default}

    @cached_property
    def links(self) -> Hierarchy | None:
        """Its hierarchy, once that is read."""
        return None if self.hierarchy is None else parse_hierarchy(self.hierarchy)

    @cached_property
    def names(self) -> list[str]:
        """The names of the features."""
        return list(self.links.sides() if self.links else ascii_lowercase[: self.features])

    @property
    def size(self) -> int:
        """The most possible cases that a frame can have."""
        factors, links = self.features - self.dimensions, self.links
        each = 2 * 2**factors * len(LEVELS) ** self.dimensions
        if self.reasons:
            each = (3**factors + 2**factors) * 9**self.dimensions
        if links:
            each = each // 2 << len(links.links) - len(links.rules)
        rounds = (self.max_cases or 1) if self.any_order else 1
        return int(each * max(1, self.courts) * max(1, self.dates) * rounds)

    def check(self) -> None:
        """Raise `InputError` unless this space can be searched."""
        if not 0 <= self.features <= MAX_FEATURES:
            raise InputError(
                f"all casebases are searched over 0 to {MAX_FEATURES} features, not"
                f" {self.features}."
            )
        for name in ("max_cases", "dimensions", "courts", "dates"):
            if (getattr(self, name) or 0) < 0:
                raise InputError(f"{option(name)} cannot be negative.")
        if self.dimensions > self.features:
            raise InputError(f"{option('dimensions')} counts among the features, so give fewer.")
        if self.courts >= len(COURTS):
            raise InputError(f"all casebases are searched with at most {len(COURTS) - 1} courts.")
        if self.any_order and self.max_cases is None:
            raise InputError(f"cases in any order need a bound. Give {option('max_cases')}.")
        if self.links:
            self._check_hierarchy(self.links)
        if (plain := replace(self, reasons=False).size) > MAX_CANDIDATES:
            raise InputError(
                f"these casebases have up to {plain:,} possible cases, and at most"
                f" {MAX_CANDIDATES:,} are searched. Give fewer features, or vary less."
            )
        without = f"only cases that give no reason, with {either('reasons=False', '--no-reasons')}"
        if self.reasons and self.links:
            raise InputError(f"reasons do not vary in a hierarchy. Search {without}.")
        if self.size > MAX_WITH_REASONS:
            raise InputError(
                f"with their reasons there are {self.size:,} possible cases, and at most"
                f" {MAX_WITH_REASONS:,} are searched. Give fewer features, or search {without}."
            )

    def _check_hierarchy(self, links: Hierarchy) -> None:
        if both := [name for name, ways in links.ways().items() if len(ways) > 1]:
            raise InputError(f"{both[0]!r} counts both ways, so the cases cannot be searched.")
        if self.features != len(self.names):
            raise InputError(f"the hierarchy has {len(self.names)} leaves, which are its features.")
        if self.sides or self.dimensions or self.courts:
            raise InputError(
                "a hierarchy gives each factor its side, and is searched with no dimensions or"
                " courts."
            )

    def frames(self, tiered: bool, symmetric: bool) -> Iterator["Frame"]:
        """Yield each frame, the plainest first. They have tiers only if `tiered`. If the question
        is `symmetric`, so that it cannot tell factors apart, just one of each renaming comes."""
        names, factors = self.names, self.features - self.dimensions
        symmetric = symmetric and not (self.dimensions or self.links)
        for tiers in (_runs if symmetric else _rankings)(names) if tiered else [[]]:
            blocks = _in_tiers(names, tiers) if symmetric else [[i] for i in range(factors)]
            counts = (range(len(block) + 1 if self.sides else 1) for block in blocks)
            for against in sorted(product(*counts), key=sum):
                con = {i for block, n in zip(blocks, against) for i in block[len(block) - n :]}
                sides = [int(i not in con) for i in range(len(names))]
                sides = list(self.links.sides().values()) if self.links else sides
                for above in COURTS[self.courts]:
                    yield Frame(self, sides, tiers, above, symmetric)


@dataclass(frozen=True, eq=False)
class Frame:
    """The casebases in a `space` whose features have these `sides` and `tiers`, and whose courts
    are `above` one another in this way. If it is `symmetric`, it stands for its renamings too."""

    space: Space
    sides: Sequence[int]
    tiers: Tiers
    above: Above
    symmetric: bool = False

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Its features and outcomes."""
        factors = self.space.features - self.space.dimensions
        features = (
            Feature(name, side=side) if at < factors else Feature(name, "ordered", side, LEVELS)
            for at, (name, side) in enumerate(zip(self.space.names, self.sides))
        )
        return Vocabulary(features, OUTCOMES)

    def _reasons(self, ranks: Sequence[int], x: int) -> list[tuple[tuple[int, int], ...] | None]:
        """Return the reasons that a case can give. The fullest is the same as giving none."""
        choices: list[list[tuple[int, int] | None]] = []
        for index, (feature, own) in enumerate(zip(self.vocabulary, ranks)):
            if feature.kind != "factor":
                weaker = range(own, -1, -1) if x else range(own, feature.size)
                choices.append([*((index, rank) for rank in weaker), None])
            elif own and feature.side == x:
                choices.append([(index, 1), None])
        every = [tuple(filter(None, named)) for named in product(*choices)]
        return [None, *every[1:]]

    def _findings(self, ranks: Sequence[int], x: int) -> list[tuple[int, ...]]:
        """Return the findings that a case can record without breaking a fixed node."""
        if (links := self.space.links) is None:
            return [()]
        values = np.array([(*own, x) for own in product((0, 1), repeat=len(links.findings))])
        facts = np.tile(ranks, (len(values), 1))
        fixed = (node for node in nodes(links, self.vocabulary) if node.rule)
        broken = sum((node.broken(facts, values) for node in fixed), np.zeros(len(values), bool))
        return list(map(tuple, values[~broken, :-1].tolist()))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Every possible case, in the order in which the chosen ones are stored. To allow any order
        of K cases, the list is repeated K times."""
        space, sizes = self.space, self.vocabulary.sizes.tolist()
        situations = [ranks[::-1] for ranks in product(*map(range, sizes[::-1]))]
        plain = [
            Candidate(ranks, x, reason, findings)
            for ranks, x in product(situations[not space.empty_case :], (0, 1))
            for reason in (self._reasons(ranks, x) if space.reasons else [None])
            for findings in self._findings(ranks, x)
        ]
        dates = space.dates or min(space.courts, 1)
        years: list[int | None] = [*range(FIRST_YEAR, FIRST_YEAR + dates)]
        courts: list[str | None] = [*reversed(list(self.above))]
        each = product(years or [None], courts or [None], plain)
        once = [case._replace(court=court, year=year) for year, court, case in each]
        return once * ((space.max_cases or 1) if space.any_order else 1)

    def cases(self, circuit: Circuit, listed: Sequence[Candidate]) -> Cases:
        """Return the `listed` cases as a definition sees them, in a new algebra on a `circuit`."""
        ranks = np.array([case.ranks for case in listed], int).reshape(len(listed), len(self.sides))
        details = {row: case.details for row, case in enumerate(listed)}
        return Cases(
            Algebra(circuit, self.vocabulary),
            ranks,
            np.array([case.outcome for case in listed], int),
            {row: dict(case.reason) for row, case in enumerate(listed) if case.reason is not None},
            docket=Docket(details, self.above, LOWEST if self.above else None),
        )

    def settings(self, listed: Sequence[Candidate]) -> Json:
        """Return what the definition of a built-in model needs besides the `listed` cases."""
        findings = [[*case.ranks, *case.findings, case.outcome] for case in listed]
        given = {"default": OUTCOMES[0], "tiers": self.tiers, "hierarchy": self.space.hierarchy}
        return given | {"findings": findings}

    def no_law(self, cases: Cases) -> Iterator[tuple[int, int]]:
        """Yield the rows of each two `cases` that no law has together. They conflict as precedents,
        so the later one overrules the other, or is per incuriam.

        Any cases with no such pair are the law that they themselves make. So the search needs no
        case that has lost its standing, and it makes no difference which courts are strict.
        """
        docket = cases.docket
        for a, b in (
            conflicts(precedents(self.vocabulary, "reason", {}), cases) if self.above else ()
        ):
            one, other = docket.details[a], docket.details[b]
            courts = one["court"], other["court"]
            if one["year"] != other["year"] and (
                docket.binds(*courts) or docket.binds(*courts[::-1])
            ):
                yield a, b

    def _interchangeable(self) -> list[list[int]]:
        """Return the indices of the factors in each tier and on each side."""
        tiers = _in_tiers(self.space.names, self.tiers)
        return [[i for i in tier if self.sides[i] == x] for tier in tiers for x in (1, 0)]

    def swaps(self, first: Sequence[int]) -> Iterator[list[int]]:
        """Yield, for interchangeable factors that have one rank in the `first` situation, the row
        that each candidate becomes when they are swapped. Where order counts, there are none."""
        rows = {case: row for row, case in enumerate(self.candidates)}
        blocks = self._interchangeable() if self.symmetric and not self.space.any_order else []
        for a, b in (pair for block in blocks for pair in pairwise(block)):
            if first[a] == first[b]:
                order = [{a: b, b: a}.get(index, index) for index in range(len(first))]
                yield [rows[case.renamed(order)] for case in self.candidates]

    def first_situations(self) -> list[list[int]]:
        """Return the ranks of each situation up to renaming, or none unless it is `symmetric`.
        Factors of one tier and side are interchangeable, so a situation may as well have the first
        few of them."""
        if not self.symmetric:
            return []
        blocks = self._interchangeable()
        prefixes = product(*([block[:end] for end in range(len(block) + 1)] for block in blocks))
        indices = range(len(self.sides))
        return [[int(any(i in part for part in parts)) for i in indices] for parts in prefixes]

    def written(self, case: Candidate) -> Json:
        """Return a `case` as a casebase file has it."""
        vocabulary, links = self.vocabulary, self.space.links
        entry: dict[str, object] = {
            **vocabulary.at(case.ranks).to_json(),
            "outcome": OUTCOMES[case.outcome],
        }
        if case.reason is not None:
            named = ((vocabulary[index], rank) for index, rank in case.reason)
            entry["reason"] = [
                f.name if f.kind == "factor" else {f.name: f.value(r)} for f, r in named
            ]
        if links and links.findings:
            entry["findings"] = dict(zip(links.findings, map(bool, case.findings)))
        return entry | case.details


def conflicts(definition: Definition, cases: Cases) -> Iterator[tuple[int, int]]:
    """Yield the rows of each two stored `cases` that conflict by a `definition`."""
    for rows, lower, others, upper in definition.opposed(cases):
        for a, b in np.argwhere((lower[:, None] <= upper).all(axis=2)).tolist():
            yield int(rows[a]), int(others[b])
