import random
import time
from itertools import combinations, product

import pytest

from solvers.boolean import truth_table
from solvers.boolean.arithmetic import at_least, at_most_as, more_than
from solvers.boolean.circuit import FALSE, TRUE, Circuit, constant
from solvers.boolean.counting import count_models
from solvers.dominance.bitsets import bitset, members, transposed
from solvers.engines.sat import Glucose, Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.minimal.hitting import Hypergraph
from solvers.minimal.listed import Both, Listed, antichain
from solvers.runtime.limits import Enumeration, Stopped, check_time, time_limit
from tests.reference.casebases import seeds


def random_circuit(rng, count):
    circuit = Circuit()
    inputs = [circuit.input() for _ in range(count)]
    nodes = [TRUE, *inputs]
    for _ in range(rng.randint(0, 25)):
        operands = [
            rng.choice(nodes[-9:]) * rng.choice([1, -1, -1]) for _ in range(rng.randint(1, 3))
        ]
        nodes.append(rng.choice([circuit.all, circuit.gate])(operands))
    return circuit, inputs, nodes[-1] * rng.choice([1, -1])


def literal_value(circuit, literal, true):
    operands = circuit.gates[abs(literal)]
    value = (
        all(literal_value(circuit, x, true) for x in operands) if operands else abs(literal) in true
    )
    return value == (literal > 0)


def test_every_way_to_evaluate_a_circuit_agrees():
    for seed in seeds(300):
        circuit, inputs, root = random_circuit(random.Random(seed), 4)
        table, session = truth_table.truth_table(circuit, root, inputs), Session(circuit)
        for point in range(16):
            signs = [x if point >> at & 1 else -x for at, x in enumerate(inputs)]
            wanted = literal_value(circuit, root, {TRUE, *signs})
            assert circuit.value(root, {-x for x in signs}) == wanted
            assert table >> point & 1 == wanted
            assert session.solve([root, *signs]) == wanted
            fixed = seed % 4
            reachable = any(
                table >> (point % 2**fixed + (rest << fixed)) & 1 for rest in range(16 >> fixed)
            )
            assert session.solve([root, *signs[:fixed]]) == reachable
            assert not reachable or table >> session.number(inputs) & 1
            assert Circuit().copy(circuit, [root], {abs(x): constant(x > 0) for x in signs}) == [
                constant(wanted)
            ]
        spare = [circuit.input() for _ in range(66)]
        assert count_models(circuit, [root], inputs + spare) == [table.bit_count() << 66]


def test_counting_over_very_many_inputs():
    circuit = Circuit()
    inputs = [circuit.input() for _ in range(100_000)]
    assert count_models(circuit, [circuit.any(inputs)], inputs) == [2**100_000 - 1]


def test_arithmetic():
    circuit = Circuit()
    for a, b in product(range(8), range(10)):
        bits, others = (tuple(constant(n >> at & 1) for at in range(3)) for n in (a, b))
        assert at_least(circuit, bits, b) == constant(a >= b)
        assert at_most_as(circuit, bits, others) == constant(a <= b % 8)
        assert more_than(circuit, bits, b) == constant(a.bit_count() > b)


def minimal_sets(size, holds):
    good = [s for s in range(1 << size) if holds(s)]
    return sorted(s for s in good if not any(o != s and o & s == o for o in good))


def test_hitting_sets():
    for seed in seeds(200):
        rng = random.Random(seed)
        edges = [
            rng.getrandbits(7) & rng.getrandbits(7) | (seed % 9 > 0) << rng.randrange(7)
            for _ in range(rng.randint(0, 16))
        ]
        wanted = minimal_sets(7, lambda s, edges=edges: all(s & edge for edge in edges))
        assert sorted(Hypergraph(7, edges).hitting_sets(127)) == wanted
        assert sorted(antichain(edges, 7)) == minimal_sets(7, set(edges).__contains__)


@pytest.mark.parametrize("impatient", [False, True])
def test_minimal_sets_by_solver_and_from_lists(impatient, monkeypatch):
    for name in [
        "minimal.sets._PATIENCE",
        "minimal.sets._STALE",
        "minimal.hitting._DEAD_ENDS",
    ] * impatient:
        monkeypatch.setattr(f"solvers.{name}", 1)
    for seed in seeds(200):
        rng, size = random.Random(seed), 7
        circuit = Circuit()
        soft = [circuit.input() for _ in range(size)]
        cores = [
            bitset(rng.sample(range(size), rng.randint(seed % 20 > 0, 4)))
            for _ in range(rng.randint(0, 9))
        ]
        hard = [-circuit.all(soft[e] for e in members(core)) for core in cores]
        primal = minimal_sets(size, set(cores).__contains__)
        dual = minimal_sets(size, lambda s, cores=cores: all(s & core for core in cores))
        costs, allowed = [rng.randint(1, 4) for _ in soft], 127 ^ rng.choice([0, 1, 6])
        halves = (
            Listed(size, dual[::2]).dual,
            Listed(size, antichain(dual[1::2] + [s | 1 for s in dual[:2]], size)).dual,
        )
        for engine in (
            Unsatisfiable(Session(circuit), hard, soft),
            Listed(size, primal),
            Both(*halves),
            Both(*halves[::-1]),
        ):
            for sets, wanted in ((engine, primal), (engine.dual, dual)):
                within = [s for s in wanted if s & allowed == s]
                ranked = list(sets.cheapest_first(allowed, costs))
                totals = [sum(costs[e] for e in members(s)) for s in ranked]
                assert sorted(ranked) == sorted(sets.all(allowed)) == within
                assert totals == sorted(totals)
                assert sets.some(allowed) in (within or [None])
                assert all(sets.is_only(s, allowed) == (len(within) == 1) for s in within)
                assert sets.relevant(127) == bitset(e for s in wanted for e in members(s))
                assert members(sets.necessary()) == [
                    e for e in range(size) if wanted and all(s >> e & 1 for s in wanted)
                ]


@pytest.mark.parametrize("by_size", [0, 3, 500])
def test_the_primes_of_a_truth_table_come_shortest_first(by_size, monkeypatch):
    monkeypatch.setattr(truth_table, "_BY_SIZE", by_size)
    for seed in seeds(60):
        rng = random.Random(seed)
        table = rng.getrandbits(16) | rng.getrandbits(16) if seed > 1 else seed * 0xFFFF

        def implies(term, table=table):
            inside = [
                p
                for p in range(16)
                if not any(term >> 2 * i + 1 - (p >> i & 1) & 1 for i in range(4))
            ]
            return inside and all(table >> point & 1 for point in inside)

        wanted = sorted(minimal_sets(8, implies), key=int.bit_count)
        assert list(truth_table.primes(table, 4)) == wanted


def pigeonhole(holes):
    circuit = Circuit()
    session, grid = (
        Session(circuit),
        [[circuit.input() for _ in range(holes)] for _ in range(holes + 1)],
    )
    hard = circuit.input()
    for pigeon in grid:
        session.add(-hard, *pigeon)
    for one, other in combinations(grid, 2):
        for a, b in zip(one, other):
            session.add(-a, -b)
    return session, hard


def test_a_time_limit_is_no_answer_and_leaves_the_session_usable():
    session, hard = pigeonhole(13)
    with pytest.raises(Stopped), time_limit(0.05):
        session.solve([hard])
    assert session.solve([-hard])
    assert not session.solve([FALSE])


def test_an_enumeration_says_how_it_ended():
    def slow():
        yield 1
        time.sleep(0.1)
        check_time()
        yield 2

    def broken():
        yield 1
        raise KeyboardInterrupt

    for listed, items, complete, stopped in [
        (Enumeration("ab"), ["a", "b"], True, False),
        (Enumeration("ab", limit=2), ["a", "b"], True, False),
        (Enumeration("ab", limit=1), ["a"], False, False),
        (Enumeration(slow(), timeout=0.05), [1], False, True),
    ]:
        assert list(listed) == list(listed) == items
        assert (listed.complete, listed.stopped) == (complete, stopped)
    listed = Enumeration(broken())
    with pytest.raises(KeyboardInterrupt):
        list(listed)
    assert list(listed) == [1]
    assert not listed.complete


def test_clauses_lost_to_ctrl_c_are_loaded_again(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    circuit = Circuit()
    a, b, session = circuit.input(), circuit.input(), Session(circuit)
    session.add(-b)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Glucose, "add", interrupt)
        session.solve([circuit.and_(a, b)])
    assert not session.solve([circuit.and_(a, b)])


@pytest.mark.parametrize("count", [0, 3, 90])
def test_transposing_bitsets(count):
    rng = random.Random(count)
    sets = [rng.getrandbits(21) for _ in range(count)]
    wanted = [bitset(at for at, s in enumerate(sets) if s >> e & 1) for e in range(21)]
    assert transposed(sets, 21) == wanted


def test_the_members_of_a_long_bitset():
    assert members(bitset(range(3, 5000, 7))) == list(range(3, 5000, 7))
