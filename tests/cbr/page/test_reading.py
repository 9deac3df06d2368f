"""The report, used as its reader would."""

import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cbr
from cbr.inquiries.report import Report
from cbr.present.html.section import Finding, Picture, Section
from cbr.present.text.blocks import Table, hint
from cbr.present.text.reply import Reply
from cbr.present.text.words import link

IDS = ["</script><script>alert(1)", "two  spaces", "=SUM(A1)", "007", "a&b#c+d%20", 'Čyras "é"']
LOANS = ["examples/loans.csv", "--schema", "examples/loans.schema.yaml"]
APPLICATIONS = [f"examples/applications.{end}" for end in ("csv", "schema.yaml", "json")]


@pytest.fixture
def table(folder):
    """Wide, with a bias against one office, and with numbers that are also ids."""
    rng = np.random.default_rng(0)
    score, office = rng.integers(0, 12, 400), rng.choice(["Male", "Female"], 400)
    frame = pl.DataFrame({f"a_rather_long_heading_{at}": score * 10 for at in range(16)})
    granted = score + rng.normal(size=400) - 4 * (office == "Male") > 4
    frame.with_columns(sex=office, note=pl.lit("x"), Label=granted.astype(int)).write_csv("t.csv")
    return "t.csv", "--ignore", "note"


def ids(tab, within="#rows"):
    return tab.texts(f"{within} tbody th")


def findings(tab):
    return dict(zip(tab.texts(".findings dt"), tab.texts(".findings dd")))


def add_filter(tab, *choices):
    for control, choice in zip(("column", "test", "value"), choices):
        tab.fill(f"#filter-{control}", choice)
    tab.click("#filter button")


def test_the_first_screen_and_the_record(opened, tab, table):
    opened(*table, "--id", 7)
    reasoner, found = cbr.fit(cbr.load("t.csv", ignore=["note"])), findings(tab)
    result, removed = reasoner.check(), cbr.repair(reasoner).rows
    assert tab.text(".verdict").startswith(f"Inconsistent: {result.cases_in_conflict} of 400")
    assert list(found) == ["Chance", "Groups", "Look at first", "To repair", "Most conflicts"]
    assert found["Chance"].startswith("Better than chance.")
    assert f" {result.conflict_pairs:,} conflict;" in found["Chance"]
    assert found["To repair"].startswith(f"{len(removed)} decisions")
    assert f"case {result.worst_first()[0] + 1} " in found["Most conflicts"].lower()
    assert "Male" in found["Groups"]
    assert tab.evaluate("() => $('.findings').getBoundingClientRect().bottom") < 800
    assert tab.texts(".overview h3") == [
        "Pairs of decisions in conflict",
        "Gaps in the decisions, by sex",
    ]
    assert tab.text("#view-report h2") == "Case 7"
    record = tab.text("#on-Record")
    assert all(part in record for part in ("Ignored\tnote", "Protected\tsex"))
    assert reasoner.casebase.origin.digest in record

    reviewed = cbr.review(reasoner, 6)
    heads = [text.split()[2] for text in tab.texts("#on-Review .card > p:first-child")]
    assert heads == [entry.id for entry in reviewed if entry.expected != entry.outcome] != []
    assert "What counts most on the card" in tab.text("#on-Scorecard")
    assert "add them up" in tab.text("#on-Scorecard")

    assert tab.follow(".findings a", "List the cases.") == "Cases"
    assert {row["id"] for row in tab.saved()} == set(reasoner.casebase.ids(removed))
    tab.back()
    assert tab.follow("#on-Groups .bars a", "Male") == "Cases"
    assert len(tab.saved()) == reasoner.casebase.column("sex").count("Male")


def test_the_chart_of_gaps_is_drawn_to_scale(tab):
    rng = np.random.default_rng(1)
    merit, office = rng.integers(0, 9, 600), rng.choice(["east", "north", "west"], 600)
    granted = merit + rng.normal(size=600) - 3 * (office == "north") > 3
    frame = pl.DataFrame({"merit": merit, "office": office})
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, granted, by=["office"]))
    tab.show(cbr.html_report(reasoner))
    groups = sorted(cbr.groups(reasoner), key=lambda group: group.gap)
    drawn = tab.evaluate("""() => [...$("#on-Groups").querySelectorAll(".interval")].map((e) => {
      const [whole, line, dot] = [e, ...e.children].map((part) => part.getBoundingClientRect());
      const from = (x) => (2 * (x - whole.left)) / whole.width - 1;
      return [line.left, dot.left + dot.width / 2, line.right].map(from);
    })""")
    figures = np.array([(group.low, group.gap, group.high) for group in groups])
    assert drawn == pytest.approx(figures / abs(figures).max(), abs=0.01)
    assert tab.texts("#on-Groups .gaps .label") == [group.value for group in groups]
    for text, group in zip(tab.texts("#on-Groups .gaps .figure"), groups, strict=True):
        numbers = map(float, re.findall(r"[-+][\d.]+", text.replace("−", "-")))
        expected = [100 * value for value in (group.gap, group.low, group.high)]
        assert list(numbers) == pytest.approx(expected, abs=0.06)
        assert ("clear" in text) == bool(group.leans)


def test_from_a_case_to_every_opponent_and_back(opened, tab, table):
    opened(*table)
    reasoner = cbr.fit(cbr.load("t.csv", ignore=["note"]))
    worst = int(reasoner.check().worst_first()[0])
    assert tab.follow("#on-Conflicts td a") == f"Case {worst + 1}"
    seen = tab.evaluate("""() => {
      const seen = [], next = $("#opponents .pager button:last-child");
      for (let more = true; more; next.click()) {
        const heads = document.querySelectorAll("#opponents thead th:nth-child(3)");
        seen.push(...Array.from(heads, (head) => head.textContent));
        more = !next.disabled;
      }
      return seen;
    }""")
    assert sorted(seen) == sorted(reasoner.casebase.ids(reasoner.opponents(worst)))
    last = tab.text("#opponents .pager span")
    assert tab.follow("#opponents thead a", seen[-1]) == f"Case {seen[-1]}"
    tab.back()
    assert tab.text("#opponents .pager span") == last
    assert tab.follow("a", "List, filter or save them all") == "Cases"
    assert [row["id"] for row in tab.saved()] == seen
    tab.back(2)
    assert 380 < tab.evaluate("() => $('#on-Conflicts td a').getBoundingClientRect().top") < 450


def test_search_filters_and_paper(opened, tab, table):
    opened(*table, view="#cases")
    frame, first = pl.read_csv("t.csv"), "a_rather_long_heading_0"
    tab.fill("#search", "50")
    assert ids(tab)[0] == "50"
    assert len(tab.saved()) == len({49, *np.flatnonzero(frame[first] == 50)})
    tab.fill("#search", "male")
    add_filter(tab, first, "is at least", "90")
    tab.click("#rows th button", first)
    wanted = frame.with_row_index(offset=1).filter(pl.col(first) >= 90, sex="Male")
    expected = list(map(str, wanted.sort(first, "index")["index"]))
    tab.follow("header a", "Report")
    tab.follow("header a", "Cases")
    tab.share()
    assert [row["id"] for row in tab.saved()] == expected

    headings = tab.texts("#rows thead th")
    with tab.on_paper():
        assert list(dict.fromkeys(tab.texts("#printed thead th"))) == headings
        assert ids(tab, "#printed table:last-child") == expected
        assert f"Filtered: {first} is at least 90; search for “male”." in tab.text("body")


def test_search_finds_what_was_meant(tab):
    frame = pl.DataFrame(
        {
            "id": list("abcd"),
            "citizen": ["yes", "no", "no", "yes"],
            "employed": ["no", "yes", "no", "yes"],
            "net income": [4583.0, 45.5, 1450.0, 7.0],
            "debt": [7, 0, 0, 1],
        }
    )
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, [0, 1, 0, 1], id_column="id", protected=()))
    tab.show(cbr.html_report(reasoner, budget=0), "#cases")
    searches = {"citizen": "ad", "citizen yes": "ad", "Citizen=no": "bc", "not citizen": "bc"}
    searches |= {"45*": "ab", "*45*": "abc", "4,583": "a", "7": "ad", "net income 7": "d"}
    searches |= {"debt 5": "", '"': "abcd", "citizen no employed": "b", "citizen no": "bc"}
    for search, found in searches.items():
        tab.fill("#search", search)
        assert sorted(ids(tab)) == list(found), search
    assert tab.text("#reading") == "Searching for “no” in the column citizen."


def test_factors_are_found_by_their_whole_names(tab):
    cases = [([f"F{at}"], at % 2) for at in range(1, 20)]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases), "aacbr")
    tab.show(cbr.html_report(reasoner, budget=0), "#cases")
    for search, found in (("f1", ["1"]), ("F1*", ["1", *map(str, range(10, 20))]), ("(", [])):
        tab.fill("#search", search)
        assert ids(tab) == found
    assert tab.follow("header a", "Try a case") == "Try a case"
    assert "no single precedent forces" in tab.text("#view-try")


def test_names_stay_text(opened, tab):
    cases = [{"id": id, "facts": [IDS[0]], "outcome": "<>"[at % 2]} for at, id in enumerate(IDS)]
    document = {"outcomes": ["<", ">"], "factors": {IDS[0]: ">"}, "cases": cases}
    Path("<i>.json").write_text(json.dumps(document))
    opened("<i>.json", "--id", IDS[0])
    assert tab.text("#view-report h1") == "Audit of <i>.json"
    assert len(tab.texts("#on-Conflicts > .scroll td")) == 3 * len(IDS)
    names = tab.texts("#on-Conflicts > .scroll td a")
    assert [name.removeprefix("case ") for name in names] == IDS
    for name, id in zip(names, IDS):
        assert tab.follow("#on-Conflicts > .scroll td a", name) == f"Case {id}"
        tab.back()
    assert tab.follow(".picture a text", "=SUM(A1)") == "Case =SUM(A1)"
    assert len(tab.texts(".picture a")) == len(IDS)
    tab.follow("header a", "Cases")
    guarded = [f"'{id}" if id in ("=SUM(A1)", "007") else id for id in IDS]
    assert [row["id"] for row in tab.saved()] == guarded
    for id in IDS:
        tab.fill("#search", id)
        assert ids(tab)[0] == id
    tab.visit("try")
    tab.fill("#facts select", "no")
    tab.share()
    assert tab.text("#facts .differs span") == f"{IDS[0]} (was yes)"


def test_trying_a_case_and_time(opened, tab):
    opened(*LOANS, "--order-by", "year")
    assert findings(tab)["Time"].startswith("1 decision (8%)")
    assert tab.texts("#on-Time .figure")[1:3] == ["0% of 3", "33% of 3"]
    assert tab.follow("#on-Time .label a", tab.texts("#on-Time .label a")[2]) == "Cases"
    assert len(ids(tab)) == 3 and "A6" in ids(tab) and "period" not in tab.text("#rows")
    tab.back()
    assert "loans.schema.yaml" in tab.text("#on-Record")
    assert tab.follow(".findings a", "A6") == "Case A6"
    assert re.search(
        r"real decision\. “no”\s+The other cases imply\. Decided: .*“yes”", tab.text("#view-case")
    )
    tab.follow("#view-case a[href^='#try']")
    assert sorted(ids(tab, "#floors")) == ["A3", "A7"] and not ids(tab, "#ceilings")
    assert "That case is left out" in tab.text("#trial-start")

    # Other facts are a new case, so the first one is a precedent again, as it is for the library.
    tab.fill("[name=income]", "46000.5")
    reasoner = cbr.fit(cbr.load(LOANS[0], schema=LOANS[2]))
    own = reasoner.casebase["A6"].situation
    forcing = reasoner.predict(dict.fromkeys(own.facts, True) | own.values | {"income": 46000.5})
    assert forcing.forcing == {"no": ["A6"], "yes": ["A3"]}

    def the_edit_holds():
        assert (ids(tab, "#ceilings"), ids(tab, "#floors")) == (["A6"], ["A3"])
        assert tab.text("#trial-verdict").startswith("In conflict")
        assert tab.evaluate("() => $('[name=income]').value") == "46000.5"

    the_edit_holds()
    assert tab.follow("#floors a") == "Case A3"
    tab.back()
    the_edit_holds()
    tab.follow("header a", "Cases")
    tab.follow("header a", "Try a case")
    the_edit_holds()
    tab.share()
    the_edit_holds()
    tab.fill("[name=income]", "44000")
    assert "A3 would, but for:\nincome: 44000 here, 45000 there" in tab.text("#misses-1")
    tab.fill("[name=income]", "")
    tab.share()
    assert tab.text("#trial-verdict").startswith("Unknown")
    tab.click("#reset")
    assert not tab.texts("#facts .differs") and tab.evaluate("() => location.hash") == "#try=A6"


def test_the_theme_can_be_switched(opened, tab):
    opened("examples/tiers.yaml")
    for light in (False, True):
        tab.click("#theme")
        colour = tab.evaluate("() => getComputedStyle(document.body).backgroundColor")
        assert (colour == "rgb(255, 255, 255)") == light


def test_possible_conflicts_have_one_meaning(tab, folder):
    reasoner = _scores(["5,5,1", "6,6,0", "7,7,0", "8,,0", "1,1,0"])
    tab.show(cbr.html_report(reasoner), "#case=1")
    assert tab.texts("#view-case h2") == ["2 certain conflicts", "1 possible conflict"]
    assert "certain conflicts\t2\npossible conflicts\t1" in tab.text("#view-case .card")
    assert "leave 1 possible conflict," in findings(tab)["Blanks"]


def test_a_hierarchys_case_runs_from_the_facts_to_the_outcome(opened, tab):
    opened("examples/hierarchy.yaml", "--case", "inspected,smoked")
    steps = [
        "cared: open, since no precedent settles it.",
        "For it: receipts (absent), inspected (present)",
        "Against it: smoked (present)",
        "damage: false, by Brook.",
        "For it: stains (absent)",
        "Against it: worn_before (absent)",
        "The outcome: open, since no precedent settles it.",
        "For “tenant”: cared (open)",
        "For “landlord”: damage (false)",
    ]
    text = tab.text("#on-The_20_new_20_case")
    assert "\n".join(steps) in text and "Step by step" not in text
    assert all("“tenant” or" in svg and "“landlord”" in svg for svg in tab.texts(".picture svg"))
    tab.visit("try")
    for name, value in {
        "receipts": "no",
        "stains": "no",
        "inspected": "yes",
        "smoked": "yes",
    }.items():
        tab.fill(f"[name={name}]", value)
    words = {"absent": "no", "false": "no", "present": "yes"}
    same = re.sub("|".join(words), lambda word: words[word[0]], "\n".join(steps))
    assert tab.text("#view-try .steps ul").strip() == same
    tab.visit("case")
    assert "damage: yes, by Chen. It was really decided yes." in tab.text("#view-case .steps")


def test_courts(opened, tab):
    opened("examples/line-of-cases.yaml", "--court", "north")
    assert tab.text(".verdict") == (
        "No conflict is left in the law for north, which has 2 of the 8 decisions."
    )
    assert "does not show that the courts agree" in findings(tab)["Caution"]
    bars = dict(zip(tab.texts(".overview .label"), tab.texts(".overview .figure")))
    assert bars == {"supreme": "1 of 2", "north": "1 of 3", "south": "1 of 1", "district": "1 of 2"}
    cards = tab.texts("#on-Courts .card")
    assert [card.split()[0] for card in cards] == ["wagon", "boiler", "kettle", "mower"]
    assert "no inspection would have shown it\tpresent\tabsent" in cards[-1]
    tab.visit("cases")
    assert "the law for north: 2 of 8" in tab.text("#view-cases")
    tab.follow("#rows a", "ladder")
    assert all(said in tab.text("#view-case") for said in ("north: 2 of 8", "court\tnorth"))


def test_a_precedent_is_cited_as_a_lawyer_would():
    cases = [(["a", "b", "x"], "p"), (["y", "z"], "d")]
    sides = dict.fromkeys("ab", "p") | dict.fromkeys("xyz", "d")
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases, outcomes=["d", "p"], factors=sides))
    html = cbr.html_report(reasoner, {"new": ["a", "x", "y"]})
    assert re.findall(r"<li>((?:Present in both|The other side can dis)[^<\n]*)", html)[:4] == [
        "Present in both: a",
        "Present in both, and outweighed there: x",
        "The other side can distinguish it, as absent here: b",
        "The other side can distinguish it, as present only here: y",
    ]


def test_variants_are_explained_by_their_own_rules(folder):
    tiers = cbr.html_report(cbr.fit(cbr.load("examples/tiers.yaml")))
    assert "a less preferred case" in tiers and ">preferred</text>" in tiers
    assert "less specific" not in tiers and "more specific" not in tiers
    supports = cbr.html_report(cbr.fit(cbr.load("examples/supports.yaml"), "supported"))
    assert "joins the attacks" in supports and "It also supports" in supports


def test_a_new_case_may_give_what_only_the_trained_model_reads(run):
    table, schema, model = APPLICATIONS
    casebase, facts = cbr.load(table, schema=schema), {"income": 40, "debt": 10}
    held, command = cbr.hold(model, casebase), ("report", table, "--schema", schema)
    command += "--predictor", model, "-o", "a.html"
    Path("new.csv").write_text("income,debt,owner,sex\n40,10,0,F\n")
    pages = [cbr.html_report(cbr.fit(casebase), {"new": facts | {"sex": "F"}}, predictor=held)]
    for case in (("--case", "income=40,debt=10,sex=F"), ("--cases", "new.csv")):
        run(*command, *case)
        pages.append(Path("a.html").read_text())
    (score,) = held.scores([facts | {"sex": "F"}])
    for page in pages:
        assert f"{score:.3f}" in page.partition("as the trained model sees it")[2][:600]
    run(*command, "--case", "income=40,debt=10")
    assert "no value here for sex" in Path("a.html").read_text()
    assert "'X'" in run(*command, "--case", "income=40,debt=10,sex=X", status=2)


def test_a_large_picture_is_printed_in_parts_that_cover_it():
    for size in ((300, 200), (800, 1015), (801, 1016), (2500, 900), (1400, 3000)):
        sheets = Picture('<svg width="{}pt" height="{}pt">'.format(*size)).sheets
        assert (len(sheets) == 1) == (size[0] <= 800)
        for side, (length, box) in enumerate(zip(size, (300, 120))):
            spans = sorted({(own[side], own[side] + own[side + 2]) for own in sheets})
            assert (spans[0][0], spans[-1][1]) == (0, length)
            assert all(end - start >= box for (_, end), (start, _) in pairwise(spans))


def test_many_amounts_do_not_stall_the_report():
    for size, said in {60: "monotonicity holds", 501: "Not verified: there are 501 diff"}.items():
        frame, amounts = pl.DataFrame({"merit": np.arange(size) % 7}), 1000 + 13 * np.arange(size)
        html = cbr.html_report(cbr.fit(cbr.Casebase.from_table(frame, amounts)))
        assert said in html and f"lowest of {size} amounts" in html


def test_a_clear_gap_is_not_buried_and_no_interval_is_wider_than_the_scale(folder):
    rng, size = np.random.default_rng(1), 300
    merit, sex = rng.integers(0, 9, size), rng.choice(["F", "M"], size)
    office = rng.choice(list("abcdefghijkl"), size, p=[0.41, 0.41, *[0.018] * 10])
    granted = merit + 2 * rng.normal(size=size) - 3 * (sex == "F") > 3
    frame = pl.DataFrame({"merit": merit, "luck": rng.random(size), "office": office, "sex": sex})
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, granted, by=["office"]))
    first = cbr.html_report(reasoner).partition("<section")[0]
    assert re.search(r"<dd>Cases with sex [^<]* No gap by office is shown, though [^.]*\.", first)
    assert "In doubt: luck (WEAK" in first
    assert max(max(-own.low, own.high) for own in cbr.gaps_by(reasoner) if own.gap) == 1


def test_a_column_of_counts_is_not_recorded_as_ignored(folder):
    Path("t.csv").write_text("x,n,Label\n1,3,0\n2,2,1\n")
    html = cbr.html_report(cbr.fit(cbr.load("t.csv", count="n")))
    assert "<td>Cases counted in</td><td>n</td>" in html and "the second case of" in html
    assert "<td>Ignored</td><td>none</td>" in html


def test_a_wrong_suffix_is_refused(run):
    assert ".html" in run("report", *LOANS, "-o", "audit.pdf", status=2)
    assert not Path("audit.pdf").exists()


def test_limits_are_said(folder, monkeypatch):
    reasoner = cbr.fit(cbr.load("examples/loans.csv", schema="examples/loans.schema.yaml"))
    assert "cut short" in cbr.html_report(reasoner, budget=0)
    assert "cut short" not in cbr.html_report(reasoner)
    monkeypatch.setattr("cbr.inquiries.report._CUT", 2)
    assert "the repair was not sought" in cbr.html_report(reasoner)
    assert "the repair was not sought" not in cbr.html_report(reasoner, budget=600)


def test_nothing_is_worked_out_twice(run, table):
    import cProfile
    import pstats

    with cProfile.Profile() as profile:
        run("report", *table, "--order-by", "a_rather_long_heading_0", "--id", 7, "-o", "a.html")
    calls = {(Path(key[0]).stem, key[2]): n for key, (n, *_) in pstats.Stats(profile).stats.items()}
    once = [("repair", "repair"), ("chance", "chance"), ("groups", "groups"), ("base", "check")]
    once += [("base", "without"), ("dates", "chronology")]
    assert [calls[key] for key in once] == [1] * len(once)


def test_a_section_from_replies(folder, monkeypatch):
    reasoner = cbr.fit(cbr.load("examples/trade-secrets.yaml"))
    reply = Reply(
        {}, [link("c1") + " <is> " + link("c9") + hint(" (see --all)"), Table([["a  b"]])]
    )
    section = Section("More", findings=[Finding("Doubt", "There is some.", True)]).say(reply)
    monkeypatch.setattr("cbr.inquiries.report.Report._sections", lambda subject: [section])
    html = Report(reasoner, None, None).page()
    assert '<a class="id" href="#case=c1">c1</a> &lt;is&gt; c9</p>' in html
    assert "But see the marked findings" in html


def test_odd_casebases_and_reasoners(tab, folder):
    secrets = cbr.load("examples/trade-secrets.yaml")
    reasoners = [
        cbr.fit(secrets.take([])),
        cbr.fit(cbr.Casebase.from_cases([([], 0), ([], 1)], outcomes=[0, 1]), "reason"),
        cbr.fit(cbr.Casebase.from_cases([("a", 0), ("a", 1)]), lambda cases, query: "1"),
    ]
    pages = [cbr.html_report(reasoner) for reasoner in reasoners]
    with cbr.time_limit(0):
        pages.append(cbr.html_report(cbr.fit(secrets)))
    for html, verdict in zip(pages, ("Consistent", "Inconsistent", "Incoherent", "Unknown")):
        tab.show(html)
        assert tab.text(".verdict").startswith(verdict)
        for view in ("cases", "try", "case"):
            tab.visit(view)
            assert tab.text(f"#view-{view}:not([hidden]) h1")


def test_a_verdict_that_rests_on_opposite_directions_does_not_reassure():
    ward, far = np.arange(200) % 2, np.arange(200) % 25
    frame = pl.DataFrame({"ward": np.array(["in", "out"])[ward], "far": far})
    casebase = cbr.Casebase.from_table(frame, (far > 12) ^ ward, within="ward")
    html = cbr.html_report(cbr.fit(casebase))
    assert "Consistent: no conflict among 200 decisions. But see the marked findings." in html
    assert html.count("The groups use far in opposite directions") == 1


def _scores(rows):
    Path("t.csv").write_text("x,y,Label\n" + "\n".join(rows))
    Path("s.yaml").write_text("dimensions: {x: ascending, y: ascending}")
    return cbr.fit(cbr.load("t.csv", schema="s.yaml"))


def test_a_blank_is_given_no_value_to_fail_a_property(folder):
    html = cbr.html_report(_scores(["5,,1", "1,1,0", "7,7,1"]))
    assert "real outcome?" in html and "does not give" not in html and ">Not verified</a>" in html
    # Enough cases to be predicted one by one. The other property must not be lost with the first.
    html = cbr.html_report(_scores(["5,,1", "0,0,1", *["1,1,0"] * 100]))
    assert "No, however the blanks are filled" in html and "Cautious monotonicity holds" in html
    assert "kinds of situation" in html and "of one kind if" in html and "the grid" not in html


def test_search_in_any_script_and_ids_that_look_like_numbers(tab, folder):
    names = ["東京都1号", "Zoe\u0308", "राम", "रामा", "12.10", "3", "x 3", "Zoe"]
    pl.DataFrame({"id": names, "f": [99] * 8, "Label": [0, 1] * 4}).write_csv("t.csv")
    tab.show(cbr.html_report(cbr.fit(cbr.load("t.csv"))), "#cases")
    assert "'12.10" in [row["id"] for row in tab.saved()]
    searches = {"東京": [0], "都": [0], "Zoë": [1], names[1]: [1], "zoe": [7], "राम": [2]}
    for search, found in (searches | {"Case 3": [5], "3": [5, 6], "12": []}).items():
        tab.fill("#search", search)
        assert ids(tab) == [names[at] for at in found], search


def test_the_cases_in_pictures_of_arguments_are_links(folder):
    reasoner = cbr.fit(cbr.load("examples/crimes.yaml"))
    pictures = re.findall(r"(?s)<svg.*?</svg>", cbr.html_report(reasoner))
    assert len(pictures) == 2  # the counterexample, and the attacks
    for svg in pictures:
        linked = re.findall(r'(?s)<a href="#case=([^"]+)">.*?<text[^>]*>([^<]*)', svg)
        assert linked and all(
            text.replace("&#45;", "-").startswith(f"{id}:") for id, text in linked
        )


def test_one_of_several_repairs_names_no_culprits(folder):
    assert "names no culprits" in cbr.html_report(_scores(["1,1,1", "2,2,0"]))
    assert "names no culprits" not in cbr.html_report(_scores(["1,1,1", "2,2,0", "3,3,0"]))


def test_described_rules_are_lists(opened, tab):
    opened("examples/trade-secrets.yaml")
    rules = tab.text("#on-Rules")
    assert "Rule 1" in rules and "Absent" in rules and " are absent" not in rules


def test_every_case_has_the_trained_models_answer(opened, tab):
    table, schema, model = APPLICATIONS
    opened(table, "--schema", schema, "--predictor", model)
    held = cbr.hold(model, cbr.load(table, schema=schema))
    audit, every = cbr.audit_model(held), np.array(held.casebase.ids())
    assert "defies the precedents" in tab.text(".findings")
    assert {"F: trained model", "F: past decisions"} < {*tab.texts("#on-The_20_trained_20_model a")}
    assert "The model gives" not in tab.text("#on-Rules")
    (defiant,) = audit.defiant
    for label, expected in {
        "Its answer is not the real decision": every[held.own_outcomes != held.casebase.outcomes],
        "It defies a precedent": [defiant.id],
        "Its answer changes with sex alone": audit.cases_changed,
    }.items():
        tab.follow(".overview a", label)
        assert set(ids(tab)) == set(expected)
        tab.back()
    tab.visit("cases")

    def filtered(*choices):
        add_filter(tab, *choices)
        status, shown = tab.text("#rows [role=status]"), set(ids(tab))
        tab.click(".chip")
        return int(status.rpartition(" ")[2]), shown

    assert filtered("trained model's answer", "is", "yes")[0] == held.own_outcomes.sum()
    count, shown = filtered("trained model's score", "is at least", "0.5")
    assert count == held.own_outcomes.sum() and shown <= set(every[held.scores() >= 0.5])
    untested = filtered("trained model defies precedent", "is", "not tested")[0]
    assert untested == len(every) - audit.tested
    tab.fill("#search", defiant.id)
    assert tab.follow("#rows tbody a") == f"Case {defiant.id}"
    card = tab.text("#trained")
    assert f"{held.scores()[held.casebase.row(defiant.id)]:.3f}" in card
    assert "The trained model (XGBoost). “approved: no”" in card
    assert tab.follow("#trained a") == f"Case {defiant.precedent}"
    assert "By the card's points, A172 is at least as strong" in tab.text("#on-Review .card")
    tab.visit("try")
    headings = " ".join(tab.texts("#trial-grounds thead th"))
    assert "income" in headings and "trained" not in headings
