"""The report, used as its reader would."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cbr
from cbr.inquiries.report import Report
from cbr.present.html.section import Finding, Section
from cbr.present.text.blocks import Table, hint
from cbr.present.text.reply import Reply
from cbr.present.text.words import link
from tests.reference.browser import show, watched_tab

IDS = ["</script><script>alert(1)", "two  spaces", "=SUM(A1)", "007", "a&b#c+d%20", 'Čyras "é"']
LOANS = ["examples/loans.csv", "--schema", "examples/loans.schema.yaml"]


@pytest.fixture(scope="module")
def browser():
    with watched_tab() as tab:
        yield tab


@pytest.fixture
def tab(browser):
    browser.set_viewport_size({"width": 1280, "height": 800})
    browser.emulate_media(media="screen", color_scheme="light")
    yield browser
    events, browser.events = browser.events, []
    assert not events


@pytest.fixture
def opened(run, tab):
    def report(*arguments, view=""):
        run("report", *arguments, "-o", "audit.html")
        show(tab, Path("audit.html").read_text("utf-8"), Path("audit.html"), view)

    return report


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
    return tab.locator(f"{within} tbody th").all_text_contents()


def findings(tab):
    return dict(zip(*(tab.locator(f".findings {tag}").all_inner_texts() for tag in ("dt", "dd"))))


def follow(tab, selector, heading):
    tab.click(selector)
    tab.wait_for_function(
        "text => document.querySelector('main:not([hidden]) h1').textContent === text", arg=heading
    )


def saved(tab):
    with tab.expect_download() as download:
        tab.click("#save")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_first_screen_and_the_record(opened, tab, table):
    opened(*table, "--id", 7)
    reasoner, found = cbr.fit(cbr.load("t.csv", ignore=["note"])), findings(tab)
    result, removed = reasoner.check(), len(cbr.repair(reasoner).rows)
    assert tab.inner_text(".verdict").startswith(f"Inconsistent: {result.cases_in_conflict} of 400")
    assert found["Chance"].startswith("Better than chance.")
    assert f" {result.conflict_pairs:,} conflict;" in found["Chance"]
    assert found["Explained by"].startswith(f"{removed} decisions")
    assert f"case {result.worst_first()[0] + 1} " in found["Most conflicts"].lower()
    assert "Male" in found["Groups"]
    assert "Failed property" in found
    box = tab.locator(".overview").bounding_box()
    assert box["y"] + box["height"] < 800
    assert tab.locator(".overview .chart").count() == 1
    assert tab.locator("#view-report h2").first.inner_text() == "Case 7"
    record = tab.inner_text("#on-Record")
    assert all(part in record for part in ("Ignored\tnote", "Protected\tsex"))
    assert reasoner.casebase.origin.digest in record
    assert tab.locator("#on-Groups .bars mark").count() == 2
    follow(tab, "#on-Groups .bars a >> text='Male'", "Cases")
    assert len(saved(tab)) == reasoner.casebase.column("sex").count("Male")


def test_from_a_case_to_every_opponent_and_back(opened, tab, table):
    opened(*table)
    reasoner = cbr.fit(cbr.load("t.csv", ignore=["note"]))
    worst = int(reasoner.check().worst_first()[0])
    link, name = tab.locator("#on-Conflicts td a").first, str(worst + 1)
    link.scroll_into_view_if_needed()
    top = tab.evaluate("scrollY")
    follow(tab, "#on-Conflicts td a >> nth=0", f"Case {name}")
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
    last = tab.inner_text("#opponents .pager span")
    follow(tab, "#opponents thead th:nth-child(3) a >> nth=-1", f"Case {seen[-1]}")
    tab.go_back()
    tab.wait_for_selector(f"#opponents >> text={last}")
    follow(tab, "text=List, filter or save them all", "Cases")
    assert [row["id"] for row in saved(tab)] == seen
    tab.evaluate("history.go(-2)")
    tab.wait_for_selector("#view-report")
    assert tab.evaluate("scrollY") == top > 0


def test_search_filters_and_paper(opened, tab, table):
    opened(*table, view="#cases")
    frame, first = pl.read_csv("t.csv"), "a_rather_long_heading_0"
    tab.fill("#search", "50")
    assert ids(tab)[0] == "50"
    assert len(saved(tab)) == len({49, *np.flatnonzero(frame[first] == 50)})
    tab.fill("#search", "male")
    tab.select_option("#filter-column", label=first)
    tab.select_option("#filter-test", "is at least")
    tab.fill("#filter-value", "90")
    tab.click("text=Add filter")
    tab.click(f"#rows th >> text='{first}'")
    wanted = frame.with_row_index(offset=1).filter(pl.col(first) >= 90, sex="Male")
    expected = list(map(str, wanted.sort(first, "index")["index"]))
    tab.reload()
    assert [row["id"] for row in saved(tab)] == expected

    headings = tab.locator("#rows thead th").all_text_contents()
    tab.set_viewport_size({"width": 695, "height": 800})  # A4 within its margins
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    printed = tab.locator("#printed thead th").all_inner_texts()
    assert list(dict.fromkeys(printed)) == headings
    assert ids(tab, "#printed table:last-child") == expected
    assert f"Filtered: {first} is at least 90; search for “male”." in tab.inner_text("body")
    assert tab.evaluate("document.documentElement.scrollWidth") == 695


def test_factors_are_found_by_their_whole_names(tab, folder):
    cases = [([f"F{at}"], at % 2) for at in range(1, 20)]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases), "aacbr")
    show(tab, cbr.html_report(reasoner, budget=0), Path("a.html"), "#cases")
    for search, found in (("f1", ["1"]), ("F1*", ["1", *map(str, range(10, 20))]), ("(", [])):
        tab.fill("#search", search)
        assert ids(tab) == found
    follow(tab, "header >> text=Try a case", "Try a case")
    assert "no single precedent forces" in tab.inner_text("#view-try")


def test_names_stay_text(opened, tab):
    cases = [{"id": id, "facts": [IDS[0]], "outcome": "<>"[at % 2]} for at, id in enumerate(IDS)]
    document = {"outcomes": ["<", ">"], "factors": {IDS[0]: ">"}, "cases": cases}
    Path("<i>.json").write_text(json.dumps(document))
    opened("<i>.json", "--id", IDS[0])
    assert tab.inner_text("#view-report h1") == "Audit of <i>.json"
    rows = tab.locator("#on-Conflicts > .scroll tbody tr").all()
    assert [row.locator("td").count() for row in rows] == [3] * 6
    assert [row.locator("a").inner_text().removeprefix("case ") for row in rows] == IDS
    for at, id in enumerate(IDS):
        follow(tab, f"#on-Conflicts > .scroll td a >> nth={at}", f"Case {id}")
        tab.go_back()
    follow(tab, ".picture a:has-text('=SUM(A1)')", "Case =SUM(A1)")
    tab.go_back()
    assert tab.locator(".picture a").count() == len(IDS)
    follow(tab, "header >> text=Cases", "Cases")
    guarded = [f"'{id}" if id in ("=SUM(A1)", "007") else id for id in IDS]
    assert [row["id"] for row in saved(tab)] == guarded
    for id in IDS:
        tab.fill("#search", id)
        assert ids(tab)[0] == id


def test_trying_a_case_and_time(opened, tab):
    opened(*LOANS, "--order-by", "year")
    assert findings(tab)["Time"].startswith("1 decision (8%)")
    assert tab.locator("#on-Time .figure").all_inner_texts()[1:3] == ["0% of 3", "33% of 3"]
    follow(tab, "#on-Time .label a >> nth=2", "Cases")
    assert len(ids(tab)) == 3 and "A6" in ids(tab) and "period" not in tab.inner_text("#rows")
    tab.go_back()
    assert "loans.schema.yaml" in tab.inner_text("#on-Record")
    follow(tab, ".findings a >> text='A6'", "Case A6")
    assert re.search(
        r"real decision\. “no”\s+The other cases imply\. Decided: .*“yes”",
        tab.inner_text("#view-case"),
    )
    follow(tab, "text=try other facts", "Try a case")
    assert sorted(ids(tab, "#floors")) == ["A3", "A7"]
    tab.fill("[name=income]", "46000.5")
    assert ids(tab, "#floors") == ["A3"]
    tab.uncheck("#without")
    assert tab.inner_text("#trial-verdict").startswith("In conflict")
    follow(tab, "#floors a", "Case A3")
    tab.go_back()
    tab.wait_for_selector("#ceilings")
    assert tab.input_value("[name=income]") == "46000.5"
    tab.fill("[name=income]", "44000")
    assert "A3 would, but for:\nincome: 44000 here, 45000 there" in tab.inner_text("#misses-1")
    tab.fill("[name=income]", "")
    assert tab.inner_text("#trial-verdict").startswith("Unknown")


@pytest.mark.parametrize(
    "source",
    [
        "crimes.yaml --case homicide",
        "hierarchy.yaml",
        "risk.csv --schema examples/risk.schema.yaml --id R4",
    ],
)
def test_a_phone_in_the_dark(opened, tab, source):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.emulate_media(color_scheme="dark")
    opened(*f"examples/{source}".split())
    scales = (
        "svgs => svgs.map((svg) => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width)"
    )
    assert min(tab.eval_on_selector_all(".picture svg", scales)) >= 1
    for view in ("report", "cases", "try", "case"):
        tab.evaluate("view => { location.hash = address({ [view]: idOf(0) }); }", view)
        tab.wait_for_selector(f"#view-{view}")
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
    background = "getComputedStyle(document.body).backgroundColor"
    assert tab.evaluate(background) != "rgb(255, 255, 255)"
    tab.click("#theme")
    assert tab.evaluate(background) == "rgb(255, 255, 255)"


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
        show(tab, html, Path("a.html"))
        assert tab.inner_text(".verdict").startswith(verdict)
        for view in ("cases", "try", "case"):
            tab.evaluate("view => { location.hash = address({ [view]: idOf(0) }); }", view)
            tab.wait_for_selector(f"#view-{view} h1")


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
    assert "Failed property" not in html and ">Not verified</a>" in html
    # Enough cases to be predicted one by one. The other property must not be lost with the first.
    html = cbr.html_report(_scores(["5,,1", "0,0,1", *["1,1,0"] * 100]))
    assert "Failed property" in html and "Cautious monotonicity holds" in html
    assert "kinds of situation" in html and "of one kind if" in html and "the grid" not in html


def test_search_in_any_script_and_ids_that_look_like_numbers(tab, folder):
    names = ["東京都1号", "Zoe\u0308", "राम", "रामा", "12.10", "3", "x 3", "Zoe"]
    pl.DataFrame({"id": names, "f": [99] * 8, "Label": [0, 1] * 4}).write_csv("t.csv")
    show(tab, cbr.html_report(cbr.fit(cbr.load("t.csv"))), Path("a.html"), "#cases")
    assert "'12.10" in [row["id"] for row in saved(tab)]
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
    rules = tab.inner_text("#on-Rules")
    assert "Rule 1" in rules and "Absent" in rules and " are absent" not in rules
