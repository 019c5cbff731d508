import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from numtopo.io.columns import Roles
from numtopo.io.tables import read_table

VALUES = np.array([[1.5, -2.25, 30], [0.5, 4.125, 7], [2.5, 1e-3, 12], [9.5, 3, 1], [4, 4.5, 2], [7, 1, 8]])
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
BODY = CLEAN.partition("\n")[2]

SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "runs of spaces": FRAME.to_string(index=False),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of delimiters": CLEAN + ",,\n,,\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "title": "Run 7 of 2026\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title above spaces": "The three values\n" + CLEAN.replace(",", " "),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "pandas' index": FRAME.to_csv(),
    "pandas' shuffled index": FRAME.set_axis([5, 9, 2, 7, 1, 0]).to_csv(),
    "R's index": FRAME.set_axis([5, 9, 2, 7, 1, 0]).to_csv(index_label=False, sep=" "),
    "names with numbers": FRAME.set_axis([f"cell {i}" for i in range(6)]).to_csv(sep="\t"),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "delimiters after the data": CLEAN.replace("\n", ",\n").replace("c,\n", "c\n"),
    "a delimiter after the header": CLEAN.replace("c\n", "c,\n"),
    "settings above": "threshold,0.5\n" + CLEAN,
    "closing comment": CLEAN + "# end\n",
    "two indices": FRAME[::-1].reset_index()[::-1].sort_values("index").to_csv(),
    "names": FRAME.assign(name=["x, y", "NA", "007", "d", "e", "f"]).to_csv(index=False),
    "numeric ids and labels": FRAME.assign(sample_id=range(6), label=1).to_csv(index=False),
}


@pytest.fixture
def read(tmp_path):
    def read(text, header=None, decimal=None, skip_lines=None, **roles):
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "data.csv", Roles(**roles), header, decimal, skip_lines)

    return read


@pytest.mark.parametrize("form", SAME_TABLE)
def test_forms_of_one_table(read, form):
    table = read(SAME_TABLE[form])
    np.testing.assert_allclose(table.features, VALUES)
    assert table.feature_names == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "A title\n" + BODY,
        "0,1,2\n" + BODY,
        "# generated today\n" + BODY.replace(",", " "),
        "Monday, lab 3\n" + BODY,
    ],
)
def test_without_names(read, text):
    np.testing.assert_allclose(read(text).features, VALUES)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zip", ".tar", ".tar.gz", ".GZ"])
def test_compressed(tmp_path, suffix):
    path = tmp_path / f"data.csv{suffix}"
    FRAME.to_csv(path, sep=";", decimal=",")
    np.testing.assert_allclose(read_table(path, Roles()).features, VALUES)
    for damaged in (path.read_bytes()[:60], CLEAN.encode()):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"Cannot use .*(damaged|Invalid data)"):
            read_table(path, Roles())


@pytest.mark.parametrize("cell", ["n/a", "#DIV/0!", "", "inf", "1.2.3", "12%", "True?"])
@pytest.mark.parametrize("repeats", [1, 300])
def test_one_bad_cell_is_named(read, cell, repeats):
    row = 6 * repeats + 1
    with pytest.raises(ValueError, match=rf"row {row} \(line {row + 1}\), column 'b'"):
        read("a,b,c\n" + BODY * repeats + f"1,{cell},2\n" + BODY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nz,w\n", "no column of numbers"),
        (CLEAN + "1,2,3,4\n", "line 8"),
        (CLEAN + "1,2\n", "line 8"),
        ("a,b\n$1.50,1\n$2.50,2\n", "column 'a' holds"),
        ("a,b\n−1,2\n−3,−4\n−5,6\n−7,8\n", "column 'a' holds"),
        ("a,b\nn/a,1\nn/a,2\nn/a,3\n4,5\n", "column 'a' holds"),
        ("400,410,420\n" + BODY, "--header"),
        ("400.5,401.0,401.5\n" + BODY, "--header"),
        ("2022,2021,2020\n" + "5,9000,1\n3000,2,7000\n" * 3, "--header"),
        (FRAME.to_csv(header=False), "--ids 1"),
        ("s,1.5\n" + "t,1.5,2.5\n" * 9, "line 1"),
        ('name,a,b\n"big,1,2\nx,3,4\npipe 5",5,6\n' + "y,1,2\n" * 5, "quotation mark in line 2"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "decimals or thousands"),
        ("name,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", "totals"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_user_settles_the_header(read):
    assert read("400,410,420\n" + BODY, header=True).feature_names == ["400", "410", "420"]
    assert len(read("400,410,420\n" + BODY, header=False).features) == 7


def test_names_that_look_like_something_else(read):
    assert read("RI,Na,Mg\n" + BODY).feature_names == ["RI", "Na", "Mg"]
    assert read(FRAME.set_axis([0.5, 2, 3], axis=1).to_csv()).feature_names == ["0.5", "2.0", "3.0"]


def test_roles(read):
    text = "id,a,kind,b,flag\n007,1.5,01,2,TRUE\n008,2.5,NA,3,FALSE\n"
    table = read(text, labels="kind")
    assert table.features.tolist() == [[1.5, 2, 1], [2.5, 3, 0]]
    assert {name: list(c) for name, c in table.carried.items()} == {
        "id": ["007", "008"],
        "kind": ["01", "NA"],
    }
    assert read(text, features=["b", "a"]).features.tolist() == [[2, 1.5], [3, 2.5]]
    with pytest.raises(ValueError, match="no column 'Kind'"):
        read(text, labels="Kind")


def with_words(words, delimiter=" "):
    rows = BODY.replace(",", delimiter).splitlines()
    return "".join(f"{word}{delimiter}{row}\n" for word, row in zip(words, rows, strict=True))


@pytest.mark.parametrize(
    "words",
    [
        ["a", "b", '"Owl', "d", "e", "f"],
        ['"', "b", "c", 'd"', '"', "f"],
        ["#tag", ",", "NA", "1990", "e", "#"],
        ["the", "new\xa0york", ";", "|", "e", "f"],
    ],
)
@pytest.mark.parametrize(("top", "delimiter"), [("", " "), ("", "\t"), ("6 3\n", " ")])
def test_words_may_spell_anything(read, words, top, delimiter):
    table = read(top + with_words(words, delimiter))
    np.testing.assert_allclose(table.features, VALUES)
    assert list(table.carried["1"]) == words


def test_a_stray_quotation_mark_far_down_a_list_of_words(read):
    assert len(read(with_words("abcdef") * 100 + with_words('ab"de"')).features) == 606


@pytest.mark.parametrize("header", [None, True, False])
def test_word2vecs_words_may_be_digits(read, header):
    table = read("6 3\n" + with_words(["7", "03", "1", "9", "2", "4"]).replace("\n", " \n"), header)
    np.testing.assert_allclose(table.features, VALUES)
    assert table.carried["1"][1] == "03"


def test_word2vec_that_is_shorter_than_it_says(read):
    with pytest.raises(ValueError, match=r"announces 900 words.*--header"):
        read("900 3\n" + with_words("abcdef"))
    assert len(read("900 3\n" + with_words("abcdef"), header=True).features) == 6


@pytest.mark.parametrize("top", ["6\n", "6,3\n", "3,6\n", "6,3,\n", "Points\n6\n"])
def test_a_short_line_of_counts_is_no_point(read, top):
    np.testing.assert_allclose(read(top + BODY).features, VALUES)


@pytest.mark.parametrize(
    "text", ["3 2\n0.5 1\n2 3\n4 1.5\n", "3\n0.5\n7\n2\n", "4 4 3\n1 1 3\n4 1 1\n2 2 5\n"]
)
def test_a_line_that_could_be_counts_or_a_point(read, text):
    with pytest.raises(ValueError, match="count the rows"):
        read(text)
    assert len(read(text, header=True).features) == 3
    assert len(read(text, header=False).features) == 4


def test_rs_header_of_numbers(read):
    text = '"400" "410" "420"\n' + with_words([f'"{name}"' for name in "abcdef"])
    with pytest.raises(ValueError, match="--header"):
        read(text)
    table = read(text, header=True)
    np.testing.assert_allclose(table.features, VALUES)
    assert table.feature_names == ["400", "410", "420"]


@pytest.mark.parametrize("top", ["threshold,0.5\n", "Run 7, lab 3\n", "\n# note\n"])
def test_the_header_option_below_a_title(read, top):
    np.testing.assert_allclose(read(top + "400,410,420\n" + BODY, header=True).features, VALUES)


def test_no_header_drops_no_row(read):
    with pytest.raises(ValueError, match=r"line 1\), column '1' holds 'a'"):
        read(CLEAN, header=False)
    assert read("0,1,2\n" + BODY, header=False).features[0].tolist() == [0, 1, 2]


def test_the_decimal_option_overrules_the_delimiter(read):
    assert read("1,5\n2,25\n7,5\n", decimal=",").features.tolist() == [[1.5], [2.25], [7.5]]
    assert read("1,5\n2,25\n7,5\n", decimal=".").features.tolist() == [[1, 5], [2, 25], [7, 5]]
    assert read('a,b\n"1,5",2\n"2,5",3\n', decimal=",").features.tolist() == [[1.5, 2], [2.5, 3]]


def test_options_that_name_the_same_column(read):
    table = read(CLEAN, features=["a", "c"], labels="c")
    assert (table.feature_names, table.labels[0]) == (["a", "c"], "30")
    with pytest.raises(ValueError, match="--ids leaves out 'c'"):
        read(CLEAN, features=["a", "c"], ids=["c"])


SPACED = BODY.replace(",", " ")


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (
            "The three values\n400 410 420\n" + SPACED,
            "--skip-lines 0 .* or 1",
            {"skip_lines": 1, "header": True},
        ),
        ("# made by me\n0 1 2\n" + SPACED, "--skip-lines 0 .* or 1", {"skip_lines": 1}),
        ("Run 7,lab 3,\n400,410,420\n" + BODY, "--skip-lines", {"skip_lines": 1, "header": True}),
        ("Monday, lab 3, Ann\n" + CLEAN, "--skip-lines 0 .* or 1", {"skip_lines": 1}),
        ("Run 7 of 2026\n" + SPACED, "--skip-lines 1", {"skip_lines": 1}),
        ("Title\n400,405,420\n" + BODY, "--header", {"header": True}),
        (
            "id,400,410,420\n" + FRAME.set_axis([5, 9, 2, 7, 1, 0]).to_csv(header=False),
            "--header",
            {"header": True},
        ),
    ],
)
def test_a_doubtful_top_names_the_option_that_settles_it(read, text, message, options):
    with pytest.raises(ValueError, match=message):
        read(text)
    np.testing.assert_allclose(read(text, **options).features, VALUES)


@pytest.mark.parametrize("text", ["2020,2021\n1.5,2\n3,0.5\n", "2020\n1.5\n2\n3\n0.5\n", "0\n0.5\n0.25\n"])
def test_a_small_table_under_numbers(read, text):
    with pytest.raises(ValueError, match="--header or --no-header"):
        read(text)
    assert len(read(text, header=False).features) == len(read(text, header=True).features) + 1


@pytest.mark.parametrize("top", ["", "value\n", "Title\n\nvalue\n"])
def test_one_column_with_decimal_commas_or_two_of_integers(read, top):
    text = top + "1,5\n2,25\n7\n3,5\n"
    with pytest.raises(ValueError, match=r"one number or two\. Pass --decimal"):
        read(text)
    assert read(text, decimal=",").features.ravel().tolist() == [1.5, 2.25, 7, 3.5]
    assert read("0,0\n1,0\n1,1\n0,1\n").features.tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]
    with pytest.raises(ValueError, match="one number or two"):
        read("1,5\n2,05\n3,25\n")
    assert read("x,y\n1,5\n2,25\n").features.tolist() == [[1, 5], [2, 25]]


@pytest.mark.parametrize("second", ["m,kg,s", "ERR,ERR,ERR", "1,x,3", "n/a,n/a,n/a"])
@pytest.mark.parametrize("first", ["a,b,c", "id,400,410"])
@pytest.mark.parametrize("header", [None, True])
def test_the_row_below_a_header_is_never_taken_for_it(read, first, second, header):
    with pytest.raises(ValueError, match=r"line [12]"):
        read(f"{first}\n{second}\n{BODY}", header=header)


def test_rows_above_a_row_of_words_are_no_titles(read):
    with pytest.raises(ValueError, match=r"line 2"):
        read("a b c\n1 x 3\ny 5 6\nx y z\n" + SPACED)


def test_a_table_of_truth_values(read):
    assert read("a,b\nTrue,False\nfalse,TRUE\n").features.tolist() == [[1, 0], [0, 1]]


@settings(max_examples=150)
@given(
    values=arrays(
        float,
        st.tuples(st.integers(1, 4), st.integers(1, 4)),
        elements=st.sampled_from([0, 1, 2, 3, 0.5, -7.25, 2020]),
    ),
    titles=st.lists(st.sampled_from(["", "Run 7", "a,b", "1 2 3", "# x", "4", "t;0,5"]), max_size=3),
    header=st.sampled_from([None, "abcd", "0123", ["2020", "2021", "2022", "2023"]]),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]),
)
def test_the_options_leave_nothing_to_guess(tmp_path_factory, values, titles, header, marks):
    delimiter, decimal = marks
    rows = [[f"{value:g}".replace(".", decimal) for value in row] for row in values]
    if header:
        rows.insert(0, header[: values.shape[1]])
    path = tmp_path_factory.getbasetemp() / "told.csv"
    path.write_text("\n".join([*titles, *map(delimiter.join, rows)]))
    table = read_table(path, Roles(), bool(header), decimal, len(titles))
    np.testing.assert_array_equal(table.features, values)


def test_the_command_skips_lines(command):
    Path("x.txt").write_text("The two axes\nx y z\n1 2\n0 0\n3 4\n")
    Path("d.txt").write_text("3 1 4\n0 5\n5 0\n")
    for arguments in (("x.txt", "--skip-lines", 3), ("d.txt", "--skip-lines", 1, "--metric", "precomputed")):
        out = command("persistence", *arguments, "--max-dim", 0, "--json")[1]
        assert json.loads(out)["diagrams"] == [[[0, 5], [0, None]]]


@pytest.mark.parametrize("suffix", ["zip", "tar", "gztar"])
def test_an_archive_of_several_files(tmp_path, suffix):
    (tmp_path / "two").mkdir()
    for name in "ab":
        (tmp_path / "two" / name).write_text(CLEAN)
    path = shutil.make_archive(tmp_path / "data", suffix, tmp_path / "two")
    with pytest.raises(ValueError, match="must hold one file"):
        read_table(Path(path), Roles())


def test_semicolons_part_numbers_that_hold_commas(read):
    with pytest.raises(ValueError, match=r"column 'x' holds '1\.234,5'"):
        read("x;y\n1.234,5;2,5\n2.100,0;3,5\n900,0;1,0\n1.500,5;4,5\n")
