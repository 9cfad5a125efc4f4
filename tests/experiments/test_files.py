"""CSV files as people save them give the clean file's result, or an error that names the cause."""

import time
from functools import partial

import pandas as pd
import pytest

import abnotes as ab
from abnotes.experiments._data import sources


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.assign(latency=[f"{x:,.1f}".translate(marks) for x in frame.latency])


SAVED = {
    "semicolons": lambda f: csv(f, sep=";"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs": lambda f: csv(f, sep="\t"),
    "thousands": lambda f: csv(grouped(f, ",", ".")),
    "german thousands": lambda f: csv(grouped(f, ".", ","), sep=";", decimal=","),
    "french thousands": lambda f: csv(grouped(f, "\u202f", ","), sep=";", decimal=","),
    "byte-order mark": lambda f: "\ufeff" + csv(f[["variant", *f.columns.drop("variant")]]),
    "mixed line ends": lambda f: csv(f).replace("\n", "\r\n", 50),
    "TRUE and FALSE": lambda f: csv(f.assign(converted=f.converted.map({0: "FALSE", 1: " True"}))),
    "t and f": lambda f: csv(f.assign(converted=f.converted.map({0: "f", 1: "t"}))),
    "Y and N, and a blank row": lambda f: (
        csv(f.assign(converted=f.converted.map({0: "N", 1: "Y"}))) + "\n"
    ),
    "blank rows": lambda f: csv(f).replace("\n", "\n\n,,,,,,,\n  \n", 3) + "\n\n",
    "title": lambda f: "Checkout test, week 3\n\n" + csv(f, sep=";"),
    "title naming the columns": lambda f: " ".join(f.columns) + " by day\n" + csv(f),
    "spaces and case": lambda f: (
        csv(f.rename(columns=str.upper)).replace(",", " , ").replace(" B ", "b", 99)
    ),
    "trailing delimiter": lambda f: csv(f).replace("\n", ",\n"),
    "rows that start with #": lambda f: csv(
        f.assign(user=["#" * (i % 9 == 0) + str(i) for i in f.user])
    ),
    "line break in a cell": lambda f: csv(f.assign(comment='two\nlines, "quoted"')),
    "comma in a name": lambda f: csv(
        f.rename(columns={"user": "a, b, c, d, e, f, g, h, i"}), sep=";"
    ),
    "a customer called Total": lambda f: csv(f.assign(user=["Total Energies", *f.user[1:]])),
    "prose with commas": lambda f: csv(f.assign(comment="a, b, c, d, e,\nf, g, h, i")),
    "wrapped header": lambda f: csv(f.rename(columns={"user": "user\nid"})),
    "rows end in the delimiter": lambda f: csv(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "a very long cell": lambda f: csv(f.assign(comment=["x" * 200_000] + [""] * (len(f) - 1))),
    "index column": lambda f: f.to_csv(),
}


@pytest.fixture
def file(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_ordinary_file_gives_the_clean_result(shop, numbers, file, save):
    assert numbers(file(save(shop))) == pytest.approx(numbers(shop), rel=1e-9)


@pytest.mark.parametrize("word", ["NA", "n/a", "#N/A", "NULL", "NaN", " "])
def test_words_for_missing_are_missing(shop, numbers, file, word):
    shop.loc[::50, "before"] = None
    assert numbers(file(csv(shop, na_rep=word))) == pytest.approx(numbers(shop), rel=1e-9)


def test_numbered_arms_keep_their_numbers(shop, metrics, file):
    shop["variant"] = shop.variant.map({"A": 0, "B": 2, "C": 10})
    assert list(ab.analyze(file(csv(shop)), control=0, metrics=metrics).sizes) == [0, 2, 10]


def test_skipped_lines_and_merged_labels_are_reported(shop, metrics, file):
    text = "Title\n" + csv(shop).replace(",B,", ",b,", 1) + ",,,,,,,\n"
    notes = ab.analyze(file(text), control="A", metrics=metrics).notes
    assert notes[1:4] == (  # after the warning of an outlier
        "Skipped 1 line above the header.",
        "Skipped 1 blank row.",
        "Read 'B', 'b' as one arm.",
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",Total,420,999,999,9,9,9", "has a row 'Total', a total; remove that row"),
        ("Subtotal A,A,1,999,999,9,9,9", "has a row 'Subtotal A', a total"),
        (",,420,999,999,9,9,9", "names no arm in 1 of the rows"),
        ("9,A,0,1,200,1,1,1,", "more cells than the header, ending in an empty one"),
        ('",A,0,1,1,1,1,1\n8,A,0,1,1,1,1,1\n",A,0,1,1,1,1,1', "whole rows inside it"),
        ("9,NA,0,1,1,1,1,1", "holds 'NA'.* name it in split="),
        ("9,A,0,yes,1,1,1,1", "Column 'revenue' holds 'yes', which is not a number"),
        ("9,A,0,1,1,n,1,1", "Column 'clicks' holds 'n', which is not a number"),
        ("9,A,0,12 €,1,1,1,1", "Column 'revenue' holds '12 €', which is not a number. Correct it"),
        (
            '9,A,0,"12,5",1,1,1,1',
            "with a decimal point and .*'12,5' with a decimal comma",
        ),
        ("9,A,0,12,5,1,1,1,1", "more cells than the header"),
        ("9,A,0", "fewer cells than the header, starting with '9'"),
        ('"big,A,TRUE,,1,1,1,1\ntv 15",A,0,1,1,1,1,1', "whole rows inside it"),
        ("user,variant,converted,revenue,before,clicks,views,latency", "repeated header"),
    ],
)
def test_a_damaged_row_is_named(shop, numbers, file, row, message):
    with pytest.raises(ValueError, match=message):
        numbers(file(csv(shop) + row + "\n"))


@pytest.mark.parametrize("row", ["9,A,0,12,5,1,1,1,1", '9,"A,0,1,1,1,1,1', "9,A,0,x,1,1,1,1"])
def test_damage_far_down_a_long_file_is_not_skipped(shop, numbers, file, row):
    body = csv(pd.concat([shop] * 30))
    with pytest.raises(ValueError, match=r"more cells|fewer cells|never closed|not a number"):
        numbers(file(body + row + "\n" + csv(shop[:5], header=False)))


@pytest.mark.parametrize(
    ("text", "mark", "effect"), [("1,250", ",", 0.25), ("1,250", ".", 250), ("1.250", ",", 250)]
)
def test_an_ambiguous_mark_must_be_named(file, text, mark, effect):
    path = file(f"variant;x\nA;0\nA;{text.replace('250', '000')}\nB;0\nB;{text}\n")
    options = {"control": "A", "metrics": {"x": ab.Mean("x")}}
    with pytest.raises(ValueError, match="decimals or for thousands; pass decimal="):
        ab.analyze(path, **options)
    assert ab.analyze(path, decimal=mark, **options)["x", "B"].effect == pytest.approx(effect / 2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(shop, numbers, file, encoding):
    path = file(csv(shop.replace({"variant": {"C": "Café"}})), encoding)
    with pytest.raises(ValueError, match="pass its own encoding"):
        numbers(path)
    assert numbers(path, encoding=encoding) == pytest.approx(numbers(shop), rel=1e-9)


def test_problems_with_the_file_as_a_whole_are_named(shop, numbers, file, tmp_path):
    with pytest.raises(ValueError, match=r"no column 'latency'; there are .*'latencies'"):
        numbers(file("Title\n" + csv(shop.rename(columns={"latency": "latencies"}))))
    with pytest.raises(ValueError, match="'revenue' twice"):
        numbers(file(csv(shop.rename(columns={"user": "revenue"}))))
    with pytest.raises(ValueError, match="is empty"):
        numbers(file(""))
    with pytest.raises(FileNotFoundError, match="is not a file"):
        numbers(tmp_path / "absent.csv")


def test_a_word_for_missing_is_no_unit(shop, numbers, file):
    with pytest.raises(ValueError, match="unit='user' is missing in 2 of the rows"):
        numbers(file(csv(shop) + "NA,A,0,1,1,1,1,1\n" * 2), unit="user")


def test_a_misspelt_encoding_is_not_blamed_on_the_file(shop, numbers, tmp_path):
    shop.to_csv(tmp_path / "shop.csv")
    with pytest.raises(ValueError, match="encoding='utf-9' is not the name of a text encoding"):
        numbers(tmp_path / "shop.csv", encoding="utf-9")


def test_a_long_call_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(sources, "tqdm", partial(sources.tqdm, disable=False))
    monkeypatch.setattr(sources, "_PATIENCE", 0.1)
    with sources._progress(lambda: 40):
        shown = ""
        for _ in range(200):
            if "analyze: 00:" not in (shown := shown + capsys.readouterr().err):
                time.sleep(0.1)
    assert "40% of this pass" in shown
