"""The schema keys `count`, `cluster` and `tolerance`, and ids that repeat."""

from pathlib import Path

import pytest

import cbr
from tests.cbr.test_files import read

pytestmark = pytest.mark.usefixtures("folder")
TABLE = "Trial,x,Freq,outcome\na,1,1,1\na,2,1,2\nb,2,1,3\n"
KEYS = {"count": "freq", "cluster": "trial", "tolerance": 0.5}


def test_count_and_cluster_are_no_features():
    casebase = read(TABLE, **KEYS)
    schema = casebase.origin.schema
    assert (schema.count, schema.cluster, schema.tolerance) == ("Freq", "Trial", 0.5)
    assert casebase.vocabulary.names == ["x"]
    for new in ("x\n3\n", "x,Freq,Trial\n3,1,c\n"):
        Path("new.csv").write_text(new)
        assert cbr.load_cases("new.csv", casebase).column("x") == [3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"count": "n"}, "no column 'n'"),
        ({"cluster": "outcome"}, "is the outcome"),
        ({"tolerance": -1}, "0 or more"),
        ({"tolerance": "inf"}, "tolerance.*finite"),
    ],
)
def test_faulty_keys(keys, message):
    with pytest.raises(cbr.InputError, match=message):
        read(TABLE, **keys)


@pytest.mark.parametrize("name", ["id", "person_id", "case no."])
def test_a_repeated_id_makes_clusters(name):
    table = f"{name},x,court,outcome\n17,1,n,no\n17,2,n,yes\n18,2,s,yes\n"
    casebase = read(table)
    assert (casebase.ids(), casebase.origin.schema.cluster) == (["17", "17#2", "18"], name)
    assert any("repeats (2 values in 3 rows)" in note for note in casebase.notes)
    assert read(table, cluster="court").origin.schema.cluster == "court"
    assert read(table, cluster=name).ids() == casebase.ids()
    assert len(set(read(table.replace("18", "17#2")).ids())) == 3


def test_a_unique_id_names_the_cases_and_a_repeated_one_clusters_them():
    casebase = read("person_id,ref,x,outcome\n7,a,1,no\n7,b,2,yes\n8,c,2,yes\n")
    assert (casebase.ids(), casebase.origin.schema.cluster) == (list("abc"), "person_id")


def test_init_and_saving_keep_the_keys(run):
    casebase = read(TABLE, **KEYS)
    Path("s.yaml").write_text("{count: freq, cluster: trial, tolerance: 0.5}")
    run("init", "t.csv", "--schema", "s.yaml", "-o", "full.yaml")
    schema = cbr.load("t.csv", "full.yaml").origin.schema
    assert (schema.count, schema.cluster, schema.tolerance) == ("Freq", "Trial", 0.5)
    cbr.save(casebase, "out.yaml")
    back = cbr.load("out.yaml")
    assert back.origin.schema.tolerance == 0.5
    assert back.column(back.origin.schema.cluster) == ["a", "a", "b"]
