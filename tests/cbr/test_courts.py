"""Standing and each court's law, against a literal reading; and their certificates."""

import json
import random
from copy import deepcopy
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import cbr
from cbr.checker.claims import check
from cbr.checker.gates import Rejected
from cbr.files.save import to_document
from cbr.reasoners.courts import settling
from tests.reference import courts, grades, horty
from tests.reference.casebases import random_casebase, seeds

LINE = "examples/line-of-cases.yaml"
SIDES = {"outcomes": ["no", "yes"], "factors": {"a": "yes", "b": "no"}}


def drawn(seed):
    """A casebase without courts, a model, and its conflicts by a literal reading."""
    rng, kind = random.Random(seed), seed % 4
    if kind == 3:
        rows = grades.random_rows(rng, 4, blanks=rng.choice([0, 0.15]), size=12)
        return grades.casebase(rows, 4), "result", grades.conflicts(rows)
    plain = random_casebase(seed, features=3, most=14, reasons=kind < 2)
    if kind == 2 and not (plain.numeric or plain.ordered):
        pairs = combinations(enumerate(plain.cases), 2)
        twins = {(i, j) for (i, a), (j, b) in pairs if a[0] == b[0] and a[1] != b[1]}
        return plain.casebase(sided=False), "aacbr", twins
    model = "result" if kind == 1 else "reason"
    return plain.casebase(), model, horty.conflicts(plain, model)


def with_courts(casebase, docket, upto=None):
    document = to_document(casebase)
    cases = [case | docket.keys(row) for row, case in enumerate(document.pop("cases"))]
    return cbr.Casebase.from_cases(cases[:upto], **document, courts=docket.declared())


def rows(ids):
    return [int(id) - 1 for id in ids]


@pytest.mark.parametrize("seed", seeds(80))
def test_standing_and_law_are_the_definitions(seed, monkeypatch):
    monkeypatch.setattr(settling, "_BATCH", 2 if seed % 3 else 100)
    plain, model, pairs = drawn(seed)
    rng = random.Random(seed)
    tree, distinct = rng.random() < 0.5, rng.random() < 0.5
    docket = courts.random_docket(rng, len(plain), tree, distinct)
    casebase = with_courts(plain, docket)

    def conflict(a, b):
        return (a, b) in pairs or (b, a) in pairs

    for until in (1900 + rng.randrange(len(plain) + 1), 2000):
        good, *lost = courts.standing(docket, conflict, until)
        found = cbr.standing(casebase, until, model)
        for own, expected in zip((found.overruled, found.per_incuriam), lost):
            assert rows(own) == sorted(expected)
            assert all(int(cause) - 1 in expected[int(id) - 1] for id, cause in own.items())
        split = sorted(tuple(sorted(rows(pair))) for pair in found.splits())
        assert split == sorted(courts.splits(docket, good, conflict))
        left = set()
        for court in docket.above:
            law = courts.law(docket, good, court)
            assert rows(casebase.law(court, until, model).ids()) == law
            left |= {pair for pair in combinations(law, 2) if conflict(*pair)}
        assert not (left and tree and distinct)
    result = cbr.check_courts(casebase, model=model)
    assert (result.result is False) == bool(left) and result.conflict_pairs == len(left)
    assert {tuple(sorted(rows(pair))) for pair in result.conflicts()} == left
    if result.result is not None:
        certificate = json.loads(json.dumps(cbr.certify(cbr.Question("check", model), casebase)))
        assert check(certificate) == 0 and certificate["answer"] == result.result


@pytest.mark.parametrize("seed", seeds(40))
def test_a_new_decision_does_what_it_would_in_the_file(seed):
    plain, model, pairs = drawn(seed)
    last = len(plain) - 1
    if last < 1:
        return
    docket = courts.random_docket(random.Random(seed), len(plain), False, False)
    docket.years[last] = 1999
    docket.named.difference_update([pair for pair in docket.named if pair[1] == last])
    good, overruled, ignored = courts.standing(docket, lambda *p: {p, p[::-1]} & pairs, 2000)
    added = [with_courts(plain, docket)[last].to_json() | docket.keys(last)]
    law = with_courts(plain, docket, last).law(docket.courts[last], model=model)
    (ruling,) = cbr.rulings(law, added).decisions.values()
    assert set(rows(ruling.against)) == ignored.get(last, set())
    assert rows(ruling.overrules) == sorted(row for row in overruled if last in overruled[row])
    assert (ruling.permitted is False) == (last not in good)
    if model != "aacbr" and plain.blanks is None and last in good:
        predicted = cbr.fit(law, model).predict_all(added)[0]
        if predicted.status != "conflict":
            assert bool(ruling.follows) == (predicted.outcome == plain[last].outcome)


@pytest.mark.parametrize("seed", seeds(15))
@pytest.mark.parametrize("model", ["reason", "aacbr"])
def test_one_court_with_no_conflict_answers_as_without_courts(seed, model):
    plain = random_casebase(seed, categories=True, most=4, reasons=False)
    casebase, size = plain.casebase(sided=seed % 2), len(plain.cases)
    if cbr.fit(casebase, "reason").check():
        docket = courts.Docket({"p": []}, set(), ["p"] * size, range(1900, 1900 + size), set())
        both = (cbr.fit(own, model) for own in (casebase, with_courts(casebase, docket)))
        first, second = (list(own.predict_all(plain.situations())) for own in both)
        assert first == second


def line(*cases, courts=None, **keys):
    """Each case is (facts, outcome, court, date), with any other keys."""
    names = ("facts", "outcome", "court", "date")
    entries = [dict(zip(names, case)) | (case[4] if case[4:] else {}) for case in cases]
    courts = courts or {"high": {"above": ["low"]}, "low": {"strict": True}}
    return cbr.Casebase.from_cases(entries, **SIDES | keys, courts=courts)


OLD, OVERRULING = (["a"], "no", "high", 1950), {"overrules": "1"}


@pytest.mark.parametrize(
    ("cases", "own", "message"),
    [
        ([OLD], {"high": {"above": "low"}, "low": {"above": "high"}}, "cycle: .* is above"),
        ([OLD], {"high": {"above": "high"}}, "cycle"),
        ([OLD], {"high": {"below": "low"}}, "'below' is not a key"),
        ([([], "no", "hihg", 1950)], None, "case 1: 'hihg' is not one of the courts"),
        ([([], "no", None, 1950)], None, "no `court`"),
        ([([], "no", "low", None)], None, "no `date` or `year`"),
        ([([], "no", "low", "1950-02-30")], None, "not a year or a day"),
        ([([], "no", "low", "04/05/1950")], None, "day or the month first"),
        ([([], "no", "low", "1950-01-02", {"year": 1951})], None, "not in its `year`"),
        ([OLD, ([], "no", "low", 1960, OVERRULING)], None, "low is not above high"),
        ([([], "no", "low", 1950), ([], "no", "low", 1960, OVERRULING)], None, "strict"),
        ([OLD, ([], "no", "high", 1950, OVERRULING)], None, "not known to be earlier"),
        ([([], "no", "high", 1950, {"overrules": "x"})], None, "'x', which is no case"),
        ([OLD, (["a"], "yes", "low", "1950-06-01")], None, "order is unknown"),
        ([OLD], ["high", "other"], "several top courts"),
    ],
)
def test_clear_errors(cases, own, message):
    with pytest.raises(cbr.InputError, match=message):
        cbr.fit(line(*cases, courts=own))


def test_a_year_and_a_date_mix_only_where_their_order_is_known():
    casebase = line(OLD, (["a"], "yes", "high", "1951-03-01"), ([], "no", "high", 1951))
    assert casebase.law().ids() == casebase.law(as_of=1951).ids() == ["2", "3"]
    assert casebase.law(as_of="1950-12-31").ids() == ["1"]
    for asked in ({"as_of": "1951-06-01"}, {"before": "2"}):
        with pytest.raises(cbr.InputError, match="only the year 1951"):
            casebase.law(**asked)


def test_python_never_answers_from_overruled_cases():
    casebase = line(OLD, (["a"], "yes", "high", 1960))
    for model in ("reason", "result", "aacbr", lambda cases, _: next(iter(cases))[1]):
        reasoner = cbr.fit(casebase, model)
        assert reasoner.casebase.ids() == ["2"] and reasoner.predict({"a"}).outcome == "yes"
    for refused in (cbr.Precedent, cbr.AACBR, cbr.solve_sides, lambda c: c.law().law("low")):
        with pytest.raises(cbr.InputError, match="court"):
            refused(casebase)


@pytest.mark.parametrize("named", [False, True])
def test_a_direction_that_the_courts_turned_round_is_not_learned(named):
    """Learned from all the cases, it would make the last twelve overrule each other."""
    entries = [
        {
            "id": n,
            "values": {"x": n % 6},
            "outcome": int((n % 6 > 2) == (n >= 30)),
            "year": 1900 + n,
        }
        for n in range(42)
    ]
    entries[30]["overrules"] = list(range(30)) if named else []
    keys = {"courts": {"high": {}}, "outcomes": [0, 1]}
    with pytest.raises(cbr.InputError, match="'x' favours one outcome in the decisions"):
        cbr.standing(cbr.Casebase.from_cases(entries, **keys, dimensions=["x"]), model="reason")
    declared = cbr.Casebase.from_cases(entries, **keys, dimensions={"x": "ascending"})
    assert declared.law(model="reason").ids() == list(map(str, range(30, 42)))
    steady = cbr.Casebase.from_cases(entries[:30], **keys, dimensions=["x"])
    assert len(steady.law(model="reason")) == 30


def test_a_strict_court_is_bound_on_the_day_that_its_decision_is_overruled():
    same_day = [(["a"], "yes", court, 1960) for court in ("high", "low")]
    found = cbr.standing(line((["a"], "no", "low", 1950), *same_day))
    assert (found.overruled, found.per_incuriam) == ({"1": "2"}, {"3": "1"})


def test_a_decision_per_incuriam_overrules_nothing_by_name():
    naming = (["a"], "yes", "low", 1970, {"overrules": "2"})
    cases = line(OLD, (["b"], "no", "low", 1960), naming, courts={"high": {"above": "low"}})
    found = cbr.standing(cases)
    assert (found.overruled, found.per_incuriam) == ({}, {"3": "1"})


def test_a_ruling_that_a_blank_decides_is_unknown():
    frame = pd.DataFrame({"x": [5, 9], "z": [None, 9], "outcome": [0, 1], "year": 1950})
    keys = {"dimensions": dict.fromkeys("xz", "ascending"), "courts": {"high": {"strict": True}}}
    law = cbr.Casebase.from_table(frame, **keys).law()
    assert [cbr.rulings(law, [({"x": x, "z": 3}, 1)]).permitted for x in (4, 6)] == [None, True]


def test_bad_law_misleads_only_if_it_is_closer_than_what_binds():
    again = (["a"], "no", "high", 1960, OVERRULING)
    found = cbr.authorities(line(OLD, again).law(), {"a"})
    assert found.not_good_law and not found.misleading
    assert cbr.authorities(line(([], "no", "high", 1950), again).law(), set()).misleading


def test_repair_is_the_smallest_for_the_law():
    rivals = [(["a", "b"], "no", "high", 1960)] * 2
    reasoner = cbr.fit(line((["b"], "no", "high", 1950), (["b"], "yes", "high", 1960), *rivals))
    assert cbr.repair(reasoner).removed == ["2"]
    assert cbr.repair(reasoner, keep=["2"]).removed == ["3", "4"]


@pytest.mark.parametrize("within", [None, "area"])
def test_the_law_keeps_the_directions_that_its_standing_rests_on(within):
    """The top court's two cases alone would teach the opposite direction."""
    cases = [(x, int(x > 4), "low", 1900 + x) for x in range(10)]
    cases += [(3, 1, "high", 1950), (6, 0, "high", 1950)]
    entries = [
        {"values": {"x": x, "area": "tort"}, "outcome": y, "court": court, "year": year}
        for x, y, court, year in cases
    ]
    keys = {"courts": {"high": {"above": "low"}}, "dimensions": ["x"], "categories": ["area"]}
    casebase = cbr.Casebase.from_cases(entries, **keys, within=within)
    law = casebase.law(model="reason")
    assert not cbr.fit(law, "reason").check() and not cbr.fit(law, "reason").without().check()


def test_groups_do_not_overrule_each_other():
    cases = [
        (["a"], outcome, "high", year, {"values": {"area": area}})
        for outcome, year, area in [("no", 1950, "x"), ("yes", 1960, "y"), ("no", 1970, "y")]
    ]
    casebase = line(*cases, categories=["area"], within="area")
    assert cbr.standing(casebase).overruled == {"2": "3"}
    for area, binding in (("x", ["1"]), ("new", [])):
        assert cbr.authorities(casebase, {"area": area}).to_json()["binding"] == binding


def test_twins_are_cited_within_their_group():
    cases = [(["a"], "yes", "high", 1950, {"values": {"area": area}}) for area in "xy"]
    casebase = line(*cases, factors=["a"], default="no", categories=["area"], within="area")
    assert cbr.authorities(casebase, {"a": True, "area": "y"}).to_json()["binding"] == ["2"]


def test_no_decision_is_said_to_bind_if_that_depends_on_an_unknown_fact(run):
    asked = ("explain", LINE, "--case", "defect", "--json")
    assert run(*asked)["binding"] == ["bottle"]
    assert run(*asked, "--unknown", "warned")["binding"] == []


def test_a_case_that_is_judged_by_later_ones_says_so(run):
    assert "did not bind it then" in run("predict", LINE, "--id", "kettle", "--as-of", 1990)
    assert "did not bind it then" not in run("predict", LINE, "--id", "kettle")


def test_numbers_as_ids_and_dates(folder):
    Path("t.csv").write_text("id,date,overrules,a,outcome\n1,19500110,,1,no\n2,19500111,1.0,0,no")
    found = cbr.standing(cbr.load("t.csv", courts=["high"], outcomes=["no", "yes"]))
    assert found.overruled == {"1": "2"}


def test_the_commands_on_a_line_of_cases(run):
    found = run("check", LINE, "--json", "-o", "standing.csv")
    assert found["consistent"] and found["splits"] == [["ladder", "heater"]]
    assert (found["overruled"], found["per_incuriam"]) == (["wagon", "boiler"], ["kettle", "mower"])
    assert "kettle,district,1951,per incuriam,wagon" in Path("standing.csv").read_text()
    assert run("repair", LINE, "--json")["removed"] == []
    asked = ("predict", LINE, "--json", "--case", "defect,knew,warned", "--court")
    (own,) = run(*asked, "South")["predictions"]
    kinds = [own[key] for key in ("outcome", "binding", "persuasive", "not_good_law")]
    assert kinds == ["maker", ["heater"], ["ladder"], ["mower"]]
    assert run(*asked, "south", "--as-of", 1993)["predictions"][0]["status"] == "open"
    assert "Warning: boiler is closer" in run("explain", LINE, "--case", "defect,no_contract")
    own = run("predict", LINE, "--id", "kettle", "--json")
    assert (own["court"], own["predictions"][0]["outcome"]) == ("district", "maker")
    added = run("check", LINE, "--add", "examples/new-rulings.yaml", "--json", status=1)
    assert [d["effect"] for d in added["decisions"]] == ["follows", "per incuriam", "overrules"]
    laws = ("--court", "north", "--against-court", "south")
    changes = run("compare", LINE, *laws, "--json", status=1)["changes"]
    assert ("claimant", "maker") in {(c["first"], c["second"]) for c in changes}
    assert run("draw", LINE, "--format", "dot").count(" -> ") == 5
    run("report", LINE, "--id", "kettle", "-o", "page.html")
    page = Path("page.html").read_text()
    assert "the law for district before 1951" in page and "The line of cases" in page
    assert "no `courts`" in run("summary", "examples/crimes.yaml", "--as-of", 1990, status=2)


TABLE = """id,court,year,overrules,harm,outcome
a,high,1950,,5,no
b,low,1955,,4,yes
c,high,1960,a,9,yes
d,low,1970,,1,no
"""


@pytest.fixture
def table(folder):
    Path("t.csv").write_text(TABLE)
    Path("s.yaml").write_text("courts: {high: {above: [low]}}\ndimensions: {harm: ascending}")
    return cbr.load("t.csv", "s.yaml")


def test_a_table_has_courts_only_if_they_are_declared(table, run):
    assert list(table.vocabulary.names) == ["harm"]
    assert {"court", "year"} <= set(cbr.load("t.csv").vocabulary.names)
    run("init", "t.csv", "--schema", "s.yaml", "-o", "again.yaml")
    found = run("check", "t.csv", "--schema", "again.yaml", "--json")
    assert found["because_of"] == {"a": "c", "b": "a"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "yaml"])
def test_saving_keeps_the_courts(table, suffix):
    schema = None if suffix == "yaml" else "s.yaml"
    cbr.save(table, f"all.{suffix}")
    back = cbr.load(f"all.{suffix}", schema)
    assert cbr.standing(back).findings() == cbr.standing(table).findings()
    cbr.save(back.law("low"), f"law.{suffix}")  # without the case that c names
    assert cbr.load(f"law.{suffix}", schema).law("low").ids() == ["c", "d"]


def test_a_certificate_and_its_file_agree_on_courts(table, run):
    Path("s.yaml").write_text("ignore: [court, year, overrules]\ndimensions: {harm: ascending}")
    run("check", "t.csv", "--schema", "s.yaml", "--certificate", "old.json", status=1)
    assert cbr.check_certificate("old.json").valid
    Path("s.yaml").write_text(Path("s.yaml").read_text() + "\ncourts: {high: {above: [low]}}")
    assert "its file has courts" in cbr.check_certificate("old.json").why
    run("check", "t.csv", "--schema", "s.yaml", "--certificate", "new.json")
    assert "1 overruled and 1 per incuriam" in run("certificate", "new.json")
    Path("t.csv").write_text(TABLE.replace("1955", "1956"))
    assert not cbr.check_certificate("new.json").valid
    run("verify", LINE, "--court", "north", "--as-of", 1995, "--certificate", "north.json")
    assert "the law for north as of 1995-12-31" in run("certificate", "north.json")


def test_a_certificate_of_format_1_does_not_match_a_file_with_courts(folder):
    stored = Path(__file__).parent / "certificates"
    for path in sorted(stored.rglob("*.json")):
        old = json.loads(path.read_text())
        if old["version"] == 1 and old["casebase"] and old["question"]["kind"] == "check":
            break
    Path("plain.json").write_text(json.dumps(document := old["casebase"]))
    Path("old.json").write_text(json.dumps(old | {"source": None}))
    assert cbr.check_certificate("old.json", "plain.json").valid
    cases = [case | {"year": 1900} for case in document["cases"]]
    Path("courts.json").write_text(json.dumps(document | {"cases": cases, "courts": ["high"]}))
    assert "its file has courts" in cbr.check_certificate("old.json", "courts.json").why


@pytest.mark.parametrize(
    "forged",
    [
        {"overruled": [0]},
        {"per_incuriam": [2]},
        {"strict": ["north", "supreme"]},
        {"strict": []},
        {"until": 19500000},
        {"court": "north"},
        {"rule": "result"},
        {"named": [[5, 4]]},
        {"named": [[3, 2], [7, 7]]},
        {"decided_by": [0] * 8},
        {"dates": [19000000] * 8},
        {"above": {"supreme": ["north"], "north": ["supreme"], "south": [], "district": []}},
        # The same standing, but the split is now a conflict in the law for the district.
        {"above": {"supreme": ["north", "south"], "north": ["district"], "south": ["district"]}},
        {"remark": "checked"},
    ],
    ids=str,
)
def test_forged_standing_is_rejected(folder, forged):
    honest = json.loads(json.dumps(cbr.certify(cbr.Question("check"), cbr.load(LINE))))
    assert check(honest) == 0
    certificate = deepcopy(honest)
    certificate["courts"] |= forged
    certificate["courts"]["above"].setdefault("district", [])
    with pytest.raises(Rejected):
        check(certificate)


def test_a_split_is_no_evidence_of_inconsistency_and_a_law_cannot_be_edited(folder):
    casebase = cbr.load(LINE)
    honest = json.loads(json.dumps(cbr.certify(cbr.Question("check"), casebase)))
    split = {"answer": False, "evidence": {"method": "conflict", "rows": [1, 2], "proofs": []}}
    with pytest.raises(Rejected, match="names no court"):
        check(honest | split)
    with pytest.raises(Rejected, match="not those of the law"):
        check(honest | {"casebase": honest["casebase"] | {"reasons": []}})
    with pytest.raises(cbr.InputError, match="whole law"):
        cbr.certify(cbr.Question("check"), casebase.law("north").without("ladder"))


def test_audits_that_know_nothing_of_overruling_refuse_a_law():
    cases = [
        {"facts": ["a"], "outcome": outcome, "year": year}
        for outcome, year in [("no", 1990), ("yes", 2000)]
    ]
    casebase = cbr.Casebase.from_cases(cases, courts={"top": {}}, **SIDES)
    law, new = cbr.fit(casebase), [({"a"}, "no")]
    assert [ruling.effect for ruling in cbr.rulings(casebase, new).decisions.values()] == [
        "overrules"
    ]
    with pytest.raises(cbr.InputError, match=r"Use `cbr\.rulings`"):
        cbr.permits(law, new)
    for judge in (cbr.history, lambda law, name: cbr.audit(law, order_by=name)):
        with pytest.raises(cbr.InputError, match=r"`cbr\.standing` judges every decision"):
            judge(law, "year")
