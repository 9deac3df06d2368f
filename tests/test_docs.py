"""Every example in the README and the manual runs, and prints what is shown."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import bcl
import cbr
from cbr.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page):
    if "$ cbr examples" in page.read_text():  # a tutorial starts in an empty folder
        shutil.rmtree("examples")
    for block in blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", block):
            Path(named[1]).write_text(block)
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ cbr ", block, flags=re.M)[1:]:
            line, _, shown = example.partition("\n")
            result = CliRunner(env={"COLUMNS": "100"}).invoke(
                cli, shlex.split(line), catch_exceptions=False
            )
            # A line of just "…" stands for lines that are left out.
            parts = re.split(r"^…$", shown.strip(), flags=re.M)
            assert re.fullmatch(".+".join(map(re.escape, parts)), result.stdout.strip(), re.S), line
    for block in blocks(page, "yaml"):
        Path("shown.yaml").write_text(block)
        assert len(cbr.load("shown.yaml"))
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert not doctest.DocTestRunner().run(test).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    links = [page.parent / target for target in re.findall(r"\]\(([\w/.-]+\.(?:md|svg|png))", text)]
    paths = [
        ROOT / path for path in re.findall(r"`((?:bcl|cbr|solvers|tests|examples)/[\w/.-]+)`", text)
    ]
    assert [path for path in links + paths if not path.exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_to_sections_lead_to_a_heading(page):
    for name, section in re.findall(r"\]\(([\w/.-]*)#([\w-]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(), re.M)
        assert section in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text().partition("## Manual")[2])
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_each_tutorial_starts_from_nothing_and_leads_to_the_others():
    tutorials = [page for page in PAGES if page.name.startswith("tutorial-")]
    assert len(tutorials) == 3
    for page in tutorials:
        assert blocks(page, "console")[0].startswith("$ cbr examples\n")
        assert all(f"]({other.name})" in page.read_text() for other in tutorials if other != page)


def test_the_version_is_the_same_everywhere():
    assert (
        re.findall(r"^## (\d.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0] == cbr.__version__
    )
    assert f"\nversion: {cbr.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_readmes_shell_commands(run):
    import openpyxl

    install, spreadsheet, test = blocks(PAGES[0], "sh")
    gate = (ROOT / ".ci" / "run").read_text()
    assert test.strip() in gate.replace('wait "$installing" && ', "")
    assert run(*install.rpartition("&& cbr ")[2].split()).startswith("Consistent")
    book = openpyxl.Workbook()
    for row in (["Income", "Decision"], [10, "Refused"], [30, "Granted"]):
        book.active.append(row)
    book.save("decisions.xlsx")
    for line in spreadsheet.splitlines():
        run(*shlex.split(line, comments=True)[1:])
    assert "Consistent" in Path("audit.html").read_text()


def test_the_readmes_picture_is_the_tools_own(run):
    drawn = run("draw", "examples/crimes.yaml", "--kind", "counterexample")
    shown = (ROOT / "docs" / "counterexample.svg").read_text()
    assert re.findall(r">([^<]+)</text>", drawn) == re.findall(r">([^<]+)</text>", shown)


@pytest.mark.parametrize("package", [bcl, cbr])
def test_every_public_name_is_itself_and_no_module(package):
    assert not [name for name in package.__all__ if type(getattr(package, name)) is type(package)]


def test_the_api_reference_is_whole_and_current():
    from docs import make_api

    for _, things in make_api.sections():
        for name, thing in things.items():
            assert thing.__doc__ and not thing.__doc__.startswith(f"{name}("), name
            named = [p.name for p in make_api.parameters(thing) or ()]
            assert [p for p in named if f"`{p}" not in thing.__doc__] == [], name
    assert not re.findall(r"^- `.*`: $", make_api.page(), re.M)
    assert (ROOT / "docs" / "api.md").read_text() == make_api.page()
