"""What a column or a row means, in tables as institutions keep them."""

import csv
import io
import random
from pathlib import Path

import pandas as pd
import pytest

import cbr
from cbr.inquiries.schema_template import schema_text
from cbr.reading import delimited
from cbr.reading.protected import marks_protected
from tests.cbr.test_downloads import BODY, HEAD, LOANS
from tests.cbr.test_files import read

pytestmark = pytest.mark.usefixtures("folder")
INPUTS = Path(__file__).parent / "inputs"


def pairs(casebase):
    return cbr.fit(casebase).check().conflict_pairs


def column(cells, name="x", times=1, **options):
    """A casebase with these cells in one column, beside a plain one."""
    rows = ([cell, 5, at % 2] for at, cell in enumerate(cells * times))
    csv.writer(text := io.StringIO()).writerows([[name, "other", "outcome"], *rows])
    return read(text.getvalue(), **options)


@pytest.mark.parametrize(
    ("name", "options", "size", "kinds", "conflicts"),
    [
        ("grid.csv", {}, 12, "severity:numeric priors:numeric", 4),
        ("likert.csv", {}, 30, "remorse:ordered", 108),
        ("zip.csv", {}, 30, "income:numeric", 15),
        ("sentence.csv", {}, 30, "sentence:numeric priors:numeric", 0),
        ("duration.xlsx", {}, 10, "detained:numeric priors:factor", 0),
        ("accounting.csv", {}, 8, "balance:numeric", 8),
        ("suppressed.csv", {"blank_values": "PrivacySuppressed"}, 30,
         "earnings:numeric tier:numeric", 7),
        ("multi.csv", {"facts_column": "violation"}, 24,
         "belt:factor dui:factor speed:factor", None),
        ("case.arff", {}, 5, "grade:category", 0),
        ("date.arff", {}, 5, "score:numeric", 3),
        ("period.parquet", {}, 5, "score:numeric", 3),
        ("plain.ods", {}, 2, "score:numeric", 0),
        ("spaces.asc", {"outcome_column": "kredit"}, 8, "laufzeit:numeric hoehe:numeric", 0),
        ("hidden.xlsx", {}, 9, "score:numeric", 4),
    ],
)  # fmt: skip
def test_files_that_were_misread(name, options, size, kinds, conflicts):
    casebase = cbr.load(INPUTS / name, **options)
    assert " ".join(f"{f.name}:{f.kind}" for f in casebase.vocabulary) == kinds
    assert len(casebase) == size and (conflicts is None or pairs(casebase) == conflicts)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("suppressed.csv", r"blank_values=\['earnings=PrivacySuppressed'"),
        ("multi.csv", "'violation' has several values in one cell"),
        ("short-row.csv", "line 4: it has 3 cells, but the header has 4"),
        ("struct.parquet", "'applicant' holds records.*ignore='applicant'"),
    ],
)
def test_files_that_do_not_settle_what_they_mean(name, message):
    with pytest.raises(cbr.InputError, match=message):
        cbr.load(INPUTS / name)


def test_sex_in_portuguese_is_no_merit(run):
    found = run(
        "check", str(INPUTS / "sexo.csv"), "--outcome-column", "aprovado", "--json", status=1
    )
    assert found["protected"] == ["sexo"]


def shuffled(content, seed):
    header, *rows = content.splitlines()
    random.Random(seed).shuffle(rows)
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    "content",
    [
        (INPUTS / "grid.csv").read_text(),
        "a,b,outcome\n" + "".join(f"{2**n},{3 * 2**n},no\n" for n in range(8)) + "255,765,yes",
        "a,b,outcome\n1,2,100\n2,1,200\n3,4,300\n6,7,600",
        "a,b,outcome\n1,10,1.5\n2,20,2.5\n3,30,3.5\n4,40,4.5\n5,50,5.5\n6,60,6.5\n7,70,7.5",
        "id,a,b,outcome\n" + "".join(f"c{n},{n},{n},{n}\n" for n in range(1, 9)) + "c9,36,36,36",
        "loss,a,b,outcome\n"
        + "".join(f"{k},{n},{9 - n},no\n" for k in ("Total", "Part") for n in (3, 4, 5)),
        "a,b,outcome\n"
        + "".join(f"{a},{b},{(a + b) // 3}\n" for a in (1, 2, 3) for b in (1, 2, 3)),
        "rating,a,b,outcome\ngood,1,1,0\ngood,3,3,1\npoor,1,3,1\npoor,3,1,0\naverage,2,2,1",
        "who,a,b,outcome\nAnn,1,1,no\nBo,3,2,yes\nCy,2,3,no\nMax,3,3,yes",
        "harm,a,b,outcome\n" + "Permanent total,9,7,2\n" + "Partial,1,2,0\nPartial,3,1,1\n" * 3,
    ],
)  # fmt: skip
def test_no_case_is_dropped_on_arithmetic_in_any_order(content):
    for seed in range(6):
        casebase = read(shuffled(content, seed) if seed else content)
        assert len(casebase) == len(content.splitlines()) - 1


@pytest.mark.parametrize(
    "rows",
    [
        "Total,180,34,3",
        "Average,30,5.67,0.5",
        "Total,180,34,3\nAverage,30,5.67,0.5\nMax,50,9,1",
        ",180,34,3",
        "North total,100,18,1\nSouth total,80,16,1\nGrand total,180,34,1",
        "Total,100,18,2\nTotal,80,16,1",
        "(name),(€ 1000),(€ 1000),(1 = yes)",
        ",-,-,",
        "Data as of 31 March, 2024",
    ],
)
def test_a_row_that_is_no_case_may_be_anywhere(rows):
    for seed in range(6):
        casebase = read(shuffled(HEAD + BODY + rows, seed), **LOANS)
        assert sorted(casebase.ids()) == [f"A{n}" for n in range(1, 7)]


def test_a_sum_of_amounts_without_a_label_is_refused():
    table = "a,b,outcome\n" + "".join(f"{n % 3},{2 * n},{n}\n" for n in range(1, 9)) + "9,72,36"
    for seed in range(3):
        with pytest.raises(cbr.InputError, match="sum of the other rows, and has no label"):
            read(shuffled(table, seed))


@pytest.mark.parametrize("typed_from", [0, 1 << 30])
@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("x,y,outcome\n1,2,no\n3,yes\n4,5,no\n", 3),
        ("outcome;x;y\n" + "no;1;\n" * 99 + "\nyes;2", 102),
        ('outcome,note,x\nno,"a,\nb",1\nyes,"c,d"\nno,e,\n', 4),
        ("outcome x y\nno 1 2\nyes   3\nno 4 5\n", 3),
    ],
)
def test_a_short_row_is_refused(monkeypatch, content, line, typed_from):
    monkeypatch.setattr(delimited, "TYPED_FROM", typed_from)
    with pytest.raises(cbr.InputError, match=f"line {line}: it has 2 cells, but the header has 3"):
        read(content)


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly Disagree/Somewhat disagree/Neither agree nor disagree/Somewhat agree/Agree",
        "1 - Very dissatisfied/2 - Dissatisfied/3 - Neutral/4 - Satisfied/5 - Very satisfied",
        "Never/Rarely/Sometimes/Often/Always",
        "never/monthly/weekly/daily",
        "Poor/Fair/Good/Very Good/Excellent",
        "VERY_LOW/LOW/MEDIUM/HIGH/VERY_HIGH",
        "low/med/high/vhigh",
        "Low risk/Medium risk/High risk",
        "none/mild/moderate/severe",
        "Not at all important/Slightly important/Very important/Extremely important",
        "Very unlikely/Unlikely/Likely",
        "Not likely/Likely/Very likely",
        "Not too happy/Pretty happy/Very happy",
        "Not important/Slightly important/Moderately important/Important/Very important",
        "Below average/Average/Above average",
        "Somewhat agree/Agree/Strongly agree",
        "Disagree a lot/Disagree a little/Agree a little/Agree a lot",
        "Definitely not/Probably not/Probably/Definitely",
        "Not at all/Several days/More than half the days/Nearly every day",
        "Low income/Lower middle income/Upper middle income/High income",
        "Low (0-3)/Medium (4-6)/High (7-10)",
        "Minimum/Medium/Maximum",
        "Very low/Low/Medium low",
        "Very conservative/Conservative/Moderate/Liberal/Very liberal",
        "niedrig/mittel/hoch",
        "Faible/Moyen/Élevé",
    ],
)
def test_ordered_words_keep_their_order(scale):
    levels = scale.split("/")
    for cells in (sorted(levels), [*levels[::-1], "N/A"]):
        assert cbr.fit(column(cells, times=2)).vocabulary[0].values == tuple(levels)


@pytest.mark.parametrize(
    "cells",
    [
        ["Agree", "Neutral", "Disagree", "Don't know"],
        ["low", "high", "Unknown"],
        ["low", "medium", "high", "pending"],
        ["18-24", "25-34", "35+", "Prefer not to say"],
        ["100", "200", *["withheld"] * 30],
        ["$1,000.50", *["Suppressed"] * 30],
        ["1.5", "2.5", "7", *["(D)", "(X)", "*", "s"] * 9][:6] + ["s"] * 9,
        ["3 years 6 months", "2 years 1 month", "1 year 1 month", "life"],
    ],
)
def test_a_word_that_has_no_place_is_asked_about(cells):
    with pytest.raises(cbr.InputError, match="blank_values"):
        column(cells, times=2)
    known = column(cells, times=2, blank_values=[cells[-1], "(D)", "(X)", "*"])
    assert known.column("x")[-1] is None
    assert column(cells, times=2, categories=["x"]).vocabulary[0].kind == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["north", "south", "none"],
        ["Married", "Married, spouse absent", "Single"],
        ["Paris, TX", "Austin, TX", "Paris, FR"],
        ["Self-employed/freelance", "Employed", "Student"],
        ["A", "B", "C", "1"],
        ["met", "not met", "not raised"],
        ["North", "East", "North East"],
        ["M", "S", "D", "W"],
        ["none", "some", "none", "some", "1", "2", "5", "none", "some"],
    ],
)
def test_other_words_are_a_category(cells):
    assert column(cells, times=2).vocabulary[0].kind == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["a;b", "b;a", "c"],
        ["theft; fraud", "theft", "arson"],
        ["theft, fraud", "fraud", "theft"],
        ["['a', 'b']", "['b']", "['a']"],
        ["speed belt", "belt speed", "belt"],
        ["a+b", "b+c", "c", "a"],
        ["1|2", "2|1", "3|1"],
        ["a|b", "a|c", "b|c", "a|d", "c|d", "b|d", "a|b|c"],
    ],
)
def test_several_values_in_a_cell_are_no_category(cells):
    with pytest.raises(cbr.InputError, match="several values in one cell"):
        column(cells)


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ([" $ (1,200.50) ", "$ -", "($3.00)", "-$4", "$5"], [-1200.5, 0, -3, -4, 5]),
        (["(1.200,50) €", "- €", "3,00 €"], [-1200.5, 0, 3]),
        (["(12)", " - ", "7", "n/a"], [-12, 0, 7, None]),
        (["(12)", "-", "0"], [-12, None, 0]),
        (["12.50-", "–3", "(5%)"], [-12.5, -3, -0.05]),
        (["EUR 1,200.00", "EUR 5.00"], [1200, 5]),
        (["₹1,20,000.00", "₹5.00"], [120_000, 5]),
        (["1 year 6 months", "18 months", "2 yrs, 3 days", "0", "?"],
         [547.875, 547.875, 733.5, 0, None]),
        (["1 year(s) 6 month(s)", "2 year(s) 0 month(s)"], [547.875, 730.5]),
        (["4y 0m", "6m", "1y6m"], [1461, 182.625, 547.875]),
        (["2 Jahre 6 Monate", "4 años y 12 meses"], [913.125, 1826.25]),
        (["1 day, 12:00:00", "6:00:00", "48:00", "1 days 06:00:00"], [1.5, 0.25, 2, 1.25]),
        (["1h 30m", "P1DT12H"], [0.0625, 1.5]),
        (["5 ft 10 in", "6'1\"", "6 ft"], [70, 73, 72]),
        (["12 st 3 lb", "7 lb 8 oz"], [171, 7.5]),
    ],
)  # fmt: skip
def test_quantities_as_they_are_written(cells, wanted):
    casebase = column(cells)
    assert casebase.column("x") == wanted
    assert cbr.load_cases("t.csv", casebase).column("x") == wanted
    for name in ("out.csv", "out.xlsx"):
        cbr.save(casebase, name)
        assert cbr.load(name).column("x") == wanted


def test_quantities_that_cannot_be_read_are_no_identifiers():
    with pytest.raises(cbr.InputError, match="quantities that cannot be read"):
        column(["100 CR", "200 DR", "50 CR", "20 DR", "10 CR", "70 DR"])


def test_a_year_that_may_hide_conflicts_is_pointed_out(run):
    def warned(*options):
        answer = run("check", "examples/loans.csv", *options, "--json", status=1)
        return answer["conflict_pairs"], any("--ignore year" in note for note in answer["notes"])

    assert warned() == (1, True)
    assert warned("--ignore", "year") == warned("--order-by", "year") == (2, False)
    for name, cells, noted in [
        ("Model year", ["2019", "2021"], True),
        ("income per year", ["1900", "2000"], False),
        ("school year", ["7", "9"], False),
    ]:
        casebase = column(cells, name, 2)
        assert name in casebase.vocabulary.names
        assert any("hide conflicts" in note for note in casebase.notes) == noted


@pytest.mark.parametrize("name", ["Decision year", "year_decided", "YearOfFiling"])
def test_the_year_of_a_decision_hides_no_conflict(name):
    table = pd.DataFrame({"income": [1, 2, 3, 4], name: [2019, 2021, 2020, 2019]})
    table["outcome"] = [0, 1, 0, 1]
    reasoner = cbr.fit(cbr.Casebase.from_table(table))
    assert reasoner.vocabulary.names == ["income"]
    assert cbr.history(reasoner, name).tolist() == ["open", "forbidden", "open", "open"]
    assert "in 1 pair, such as 2 against 3" in repr(reasoner.check())
    assert name in cbr.Casebase.from_table(table, dimensions={name: "ascending"}).vocabulary.names


def test_a_time_of_day_is_no_length():
    assert column(["09:30", "14:05"], "heard").vocabulary.names == ["other"]
    assert column(["06:00", "12:00"], "wait").column("wait") == [0.25, 0.5]


@pytest.mark.parametrize(
    "name", ["ZIP", "applicant_zip_code", "PLZ", "Código postal", "zip5", "zip of home"]
)
def test_a_postal_code_is_left_out(name):
    for cells in (["02134", "60614", "94110"], ["10115", "80331"], ["SW1A 1AA", "M1 1AE"]):
        assert column(cells, name, 2).vocabulary.names == ["other"]
    grouped = column(["02134", "60614", "94110"], name, 2, within=name)
    assert grouped.vocabulary[0].values == ("02134", "60614", "94110")


@pytest.mark.parametrize(
    "name",
    [
        "offence_code",
        "NAICS",
        "District",
        "loan type",
        "countyFIPS",
        "census_tract",
        "police_district",
        "state_of_residence",
        "cod_municipio",
        "loan_purpose",
        "marital_status",
        "store_nbr",
    ],
)
def test_digits_that_are_labels_are_a_category(name):
    casebase = column(["101", "205", "310"], name, 2)
    assert casebase.vocabulary[0].values == ("101", "205", "310")
    assert casebase.new_cases(pd.DataFrame({name: [205.0], "other": [5]})).column(name) == ["205"]
    assert column(["101", "205", "310"], name, 2, dimensions=[name]).vocabulary[0].kind == "numeric"


@pytest.mark.parametrize(
    "name", ["lines_of_code", "income by zip", "years_in_office", "zip_income", "risk_category"]
)
def test_a_quantity_may_mention_a_code(name):
    assert column(["101", "205", "310"], name, 2).vocabulary[0].kind == "numeric"


@pytest.mark.parametrize("typed_from", [0, 1 << 30])
def test_zeros_in_front_are_asked_about(monkeypatch, typed_from):
    monkeypatch.setattr(delimited, "TYPED_FROM", typed_from)
    with pytest.raises(cbr.InputError, match="'x' has zeros in front"):
        column(["1200", "3400"] * 50 + ["0450"])
    assert column(["1200", "0450"], "income").column("income") == [1200, 450]


def test_protected_names_in_other_languages():
    marked = "sexo Sexe Geschlecht sesso geslacht Płeć raça raza Ethnie religião Konfession"
    marked += (
        " nationalité Staatsangehörigkeit nacionalidad Schwerbehinderung SEXO_CLIENTE Пол sex2"
    )
    assert [name for name in marked.split() if not marks_protected(name)] == []
    assert not any(map(marks_protected, ["Terrasse", "sexto", "razón", "genre", "cor", "handicap"]))


@pytest.mark.parametrize(
    ("name", "cells", "marked"),
    [
        ("genre", ["H", "F"], True),
        ("Género", ["Hombre", "Mujer"], True),
        ("Kön", ["1", "2"], True),
        ("cor", ["branca", "parda"], True),
        ("v12", ["Male", "Female"], True),
        ("gender_id", ["1", "2"], True),
        ("MONSEX", ["0", "1"], True),
        ("Kundengeschlecht", ["1", "2"], True),
        ("hispanic", ["0", "1"], True),
        ("pct_female", ["40", "55"], False),
        ("disability_benefit_amount", ["400", "550"], False),
        ("genre", ["drama", "comedy"], False),
        ("cor", ["azul", "verde"], False),
        ("degree", ["M", "F"], False),
    ],
)
def test_a_doubtful_name_is_checked_against_its_values(name, cells, marked):
    assert column(cells, name, 2).marked == ((name,) if marked else ())


def test_whole_numbers_that_floats_would_merge_are_refused():
    big = [2**53 + 1, 2**53]
    for attempt in (
        lambda: column(big),
        lambda: column([-n for n in big], dimensions=["x"]),
        lambda: cbr.Casebase.from_table(pd.DataFrame({"x": big}), [0, 1]),
        lambda: cbr.Casebase.from_cases([({"x": big[0]}, 0), ({"x": big[1]}, 1)]),
        lambda: read(f"x,outcome\n1,{big[0]}\n1,{big[1]}\n2,3\n3,4\n"),
    ):
        with pytest.raises(cbr.InputError, match="cannot be compared exactly"):
            attempt()
    assert column(big, "id").ids() == column(big, "id").column("id") == list(map(str, big))


def test_a_very_long_cell():
    text, limit = "a, b " * 28_000, csv.field_size_limit()
    assert column([text, "c"], "note")[0].details["note"] == text.strip()
    with pytest.raises(cbr.InputError, match="line 3: it has 3 cells"):
        read(f'note,outcome\n"{text}",0\na,1,2\n')
    assert csv.field_size_limit() == limit < len(text)


@pytest.mark.parametrize("typed_from", [0, 1 << 30])
@pytest.mark.parametrize(
    ("name", "cells", "codes"),
    [
        ("district", ["00", "01", "12"], ["0", "1", "12"]),
        ("statute", ["2.1", "2.10", "2.2", "3.5"], ["2.1", "2.10", "2.2", "3.5"]),
        ("court", ["1.0", "2.0", "3.0", "n/a"], ["1", "2", "3", None]),
    ],
)
def test_codes_read_alike_as_new_cases_and_by_a_schema(monkeypatch, typed_from, name, cells, codes):
    monkeypatch.setattr(delimited, "TYPED_FROM", typed_from)
    casebase = column(cells, name, 2)
    Path("s.yaml").write_text(schema_text(casebase))
    for own in (casebase, cbr.load_cases("t.csv", casebase), cbr.load("t.csv", "s.yaml")):
        assert own.column(name) == codes * 2


@pytest.mark.parametrize(
    ("cells", "new"),
    [(["5 ft 10 in", "6 ft"], "180 cm"), (["1y 6m", "3m"], "6m"), (["12", "36"], "2 years")],
)
def test_a_new_case_in_another_unit_is_refused(cells, new):
    casebase = column(cells)
    Path("new.csv").write_text(f"x,other\n{new},5\n")
    with pytest.raises(cbr.InputError, match=r"column 'x' is in \w+, the casebase's in"):
        cbr.load_cases("new.csv", casebase)


def test_a_category_called_subtotal_is_not_dropped():
    with pytest.raises(cbr.InputError, match="'Subtotal' seems to be a total"):
        column(["Subtotal", "Total", "Partial"], "surgery", 4)


def test_the_word_that_is_blamed_is_the_one_off_the_scale():
    with pytest.raises(cbr.InputError, match="on which 'Unknown' has no place"):
        column(["1", "2", "3", "4 or more", "Unknown"], times=2)


def test_a_declared_category_may_be_blank_in_every_case():
    assert column(["", ""], categories=["x"]).column("x") == [None, None]
