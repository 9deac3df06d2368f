"""Every view of every kind of casebase, on a phone, by keyboard and on paper."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pypdfium2 as pdfium
import pytest
from click.testing import CliRunner

import cbr
from cbr.cli import cli

SMALLEST = 7  # points, on paper
PHONE, A4 = 390, 695  # pixels; A4 within the page's margins
EXAMPLES = Path(__file__).parents[3] / "examples"
VIEWS = "cases", "case", "try", "report"
KINDS = {
    "factors with reasons": "{x}/trade-secrets.yaml --case security,reversible",
    "table with groups": "{t}/wide.csv --by office --order-by year --id APPLICATION-2019-0003",
    "grades": "{x}/risk.csv --schema {x}/risk.schema.yaml --id R4",
    "amounts": "{t}/amounts.csv --outcome-column salary --protected sex",
    "blanks": "{t}/blanks.csv",
    "within": "{t}/blanks.csv --within branch --missing drop",
    "AA-CBR": "{x}/crimes.yaml --case homicide",
    "preferences": "{x}/tiers.yaml --cautious --case emergency,late",
    "supports": "{x}/supports.yaml --model supported --case late,excuse,warned",
    "hierarchy": "{t}/deep.yaml --id c0",
    "courts": "{x}/line-of-cases.yaml --id mower",
    "scorecard": "{t}/amounts.csv --outcome-column sex --model scorecard --id 3",
    "trained model": (
        "{x}/applications.csv --schema {x}/applications.schema.yaml"
        " --predictor {x}/applications.json"
    ),
}

# What is wrong with the view that is open. On `paper` nothing may scroll or be small.
FAULTS = """([paper, smallest]) => {
  const faults = [], width = document.documentElement.clientWidth, range = new Range();
  if (document.documentElement.scrollWidth > width) faults.push("the page is too wide");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const parent = node.parentElement, fault = (what) => faults.push(`${what}: ${node.data}`);
    if (!node.data.trim() || !parent.getClientRects().length) continue;
    const drawn = parent.closest("svg"), matrix = drawn && parent.getScreenCTM();
    const size = parseFloat(getComputedStyle(parent).fontSize) * (drawn ? matrix.a : 1);
    if (size < (paper ? smallest / 0.75 : 10.9)) fault(`${size} px`);
    if (drawn || (!paper && parent.closest(".cases"))) continue;
    range.selectNodeContents(node);
    const { left, right } = range.getBoundingClientRect();
    const box = (parent.closest("td, th, .card, .chart") ?? document.body).getBoundingClientRect();
    if (left < box.left - 1 || right > Math.min(width, box.right) + 1) fault("out of its box");
    if (range.getClientRects().length < 2) continue;
    for (const word of node.data.matchAll(/(?<!\\w)\\w{2,12}(?!\\w)/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const tops = [...range.getClientRects()].filter((r) => r.width).map((r) => r.top);
      if (new Set(tops).size > 1) fault(`“${word[0]}” is broken`);
    }
  }
  for (const element of paper ? document.querySelectorAll("svg, input, select") : []) {
    const { width: across, height } = element.getBoundingClientRect();
    if (across && !element.matches("svg")) faults.push("a control is printed");
    if (across > width + 1 || height > 900) faults.push("a picture is larger than a sheet");
  }
  return faults;
}"""

# Focus each control in turn, forwards and then backwards, and list those that cannot be seen.
HIDDEN = """() => {
  const shown = [...document.querySelectorAll("a, button:enabled, input, select, [tabindex='0']")]
    .filter((element) => element.getClientRects().length);
  const some = shown.filter((_, at) => at < 25 || at % Math.ceil(shown.length / 25) === 0);
  return [...some, ...some.toReversed()].filter((element) => {
    element.focus();
    const { left, right, top, bottom } = element.getClientRects()[0];
    const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
    const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
    return !element.contains(document.elementFromPoint(x, y));
  }).map((element) => element.outerHTML.slice(0, 200));
}"""


def _write_inputs(folder):
    rng, size = np.random.default_rng(0), 60
    merit, sex = rng.integers(0, 9, size), rng.choice(["Female", "Male"], size)
    granted = (merit + rng.normal(size=size) - 2 * (sex == "Male") > 3).astype(int)
    wide = {f"MonthlyChargesInTheYear{at}": 1000 * merit + at for at in range(8)}
    pl.DataFrame(
        {"id": [f"APPLICATION-2019-{at:04}" for at in range(size)], **wide}
        | {"payment": rng.choice(["Bank transfer (automatic)", "health/education/social"], size)}
        | {"office": rng.choice(["North-Western Regional Office", "South"], size), "sex": sex}
        | {"year": 2019 + np.arange(size) % 3, "Label": granted}
    ).write_csv(folder / "wide.csv")
    salary = 50_000 + 5000 * merit + 999 * rng.integers(0, 30, size)
    pl.DataFrame({"years": merit, "sex": sex, "salary": salary}).write_csv(folder / "amounts.csv")
    debt = [None if at % 7 == 0 else at % 5 for at in range(size)]
    branch = rng.choice(["east", "west"], size)
    frame = pl.DataFrame({"income": merit, "debt": debt, "branch": branch, "Label": granted})
    frame.write_csv(folder / "blanks.csv")
    names = [f"InformationKnownToCompetitors{at}" for at in range(6)]
    links = [
        f"  {a}: {{for: [{b}], against: [x]}}" for a, b in zip(["outcome", *names], [*names, "y"])
    ]
    cases = [
        f"  - {{id: c{x}, facts: [{'xy'[x]}], outcome: {('defendant', 'plaintiff')[x]}, findings:"
        f" {{{', '.join(f'{name}: {bool(x)}' for name in names)}}}}}"
        for x in (0, 1)
    ]
    lines = "outcomes: [defendant, plaintiff]", "factors: [x, y]", "hierarchy:", *links
    (folder / "deep.yaml").write_text("\n".join([*lines, "cases:", *cases]))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The report on a kind of casebase, which is written once for both browsers."""
    _write_inputs(folder := tmp_path_factory.mktemp("kinds"))

    def written(kind):
        if not (path := folder / f"{kind}.html").exists():
            arguments = [word.format(x=EXAMPLES, t=folder) for word in KINDS[kind].split()]
            result = CliRunner().invoke(cli, ["report", *arguments, "-o", str(path)])
            assert result.exit_code == 0, result.output
        return path.read_text("utf-8")

    return written


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_fits_a_phone_and_a_sheet(tab, page, kind):
    tab.resize(PHONE)
    tab.show(page(kind))
    tab.press("Tab")
    for view in VIEWS:
        tab.visit(view)
        assert tab.evaluate(FAULTS, [False, SMALLEST]) == [], view
        assert tab.evaluate(HIDDEN) == [], view
    tab.resize(A4)
    for view in VIEWS:
        tab.visit(view)
        with tab.on_paper():
            assert tab.evaluate(FAULTS, [True, SMALLEST]) == [], view


def test_the_tab_key_never_leads_under_what_sticks(tab, page):
    tab.resize(PHONE, 500)
    tab.show(page("table with groups"), "#try")
    tab.evaluate("() => $('#facts label:last-child :is(input, select)').focus()")
    for _ in range(9):
        tab.press("Shift+Tab")
        top, covered = tab.evaluate("""() => [
          document.activeElement.getBoundingClientRect().top,
          $("#trial-verdict").getBoundingClientRect().bottom,
        ]""")
        assert covered <= top < 500


def _printed(tab):
    """Print the view. Return its words, and the size of its smallest letter in points."""
    words, sizes, matrix = [], [], pdfium.raw.FS_MATRIX()
    for sheet in pdfium.PdfDocument(tab.pdf()):
        text = sheet.get_textpage()
        words += text.get_text_range().split()
        for at in range(text.count_chars()):
            if chr(pdfium.raw.FPDFText_GetUnicode(text, at)).isalpha():
                pdfium.raw.FPDFText_GetMatrix(text, at, matrix)
                scale = math.hypot(matrix.a, matrix.b)
                sizes.append(scale * pdfium.raw.FPDFText_GetFontSize(text, at))
    return " ".join(words), min(sizes)


def _overprinted(sheet):
    """Return whether any letter on a `sheet` has its centre inside another letter."""
    text = sheet.get_textpage()
    letters = [
        text.get_charbox(at)
        for at in range(text.count_chars())
        if chr(pdfium.raw.FPDFText_GetUnicode(text, at)) in "aeonrsu"  # in no ligature
    ]
    left, bottom, right, top = np.array(letters).reshape(-1, 4).T
    x, y = (left + right)[:, None] / 2, (bottom + top)[:, None] / 2
    return ((left < x) & (x < right) & (bottom < y) & (y < top)).sum() > len(letters)


def test_charts_that_run_onto_the_next_sheet_cover_nothing(tab, page):
    tab.show(page("trained model"))
    assert not any(map(_overprinted, pdfium.PdfDocument(tab.pdf())))


def test_a_long_case_starts_on_the_first_sheet(tab):
    facts = [f"fact{at:02}" for at in range(70)]
    cases = cbr.Casebase.from_cases([(facts, 1), ([], 0)], factors=dict.fromkeys(facts, 1))
    tab.show(cbr.html_report(cbr.fit(cases), budget=0), "#case=1")
    assert "fact00" in pdfium.PdfDocument(tab.pdf())[0].get_textpage().get_text_range()


def test_real_sheets(tab, page):
    tab.show(page("hierarchy"))
    text, smallest = _printed(tab)
    assert "Part 2 of" in text and SMALLEST <= smallest < 7.5
    tab.show(page("table with groups"), "#try=APPLICATION-2019-0003")
    tab.fill("[name=payment]", "Bank transfer (automatic)")
    tab.fill("[name=MonthlyChargesInTheYear0]", "123456")
    cited = tab.texts("#trial-grounds a.id")
    text, smallest = _printed(tab)
    assert smallest >= SMALLEST and cited
    assert all(words in text for words in ("Bank transfer (automatic)", "123456", *cited))
