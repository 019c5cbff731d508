"""Every way of writing one distance matrix gives that matrix."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy.spatial.distance import pdist, squareform

from numtopo.io.columns import Roles
from numtopo.io.tables import read_distances

LOOP = squareform([1.0, 8, 4, 2, 9, 3])  # Its H1 is [4, 8).
PARTS = {
    "square": lambda i, j: True,
    "lower": lambda i, j: j < i,
    "lower with diagonal": lambda i, j: j <= i,
    "upper": lambda i, j: j > i,
    "upper with diagonal": lambda i, j: j >= i,
}
NAMES = {
    "words": ["ant", "bee", "cod", "doe", "eel", "fox", "gnu"],
    "keywords": ["id", "label", "NA", "class", "1", "x_id", "Total"],
    "numbers": ["1", "2", "3", "4", "5", "6", "7"],
    "codes": ["104", "7", "33", "0", "2020", "15", "9"],
}


def random_matrix(n):
    return squareform(pdist(np.random.default_rng(n).random((n, 3))).round(4) + 1)


def written(D, part, names=None, header=False, delimiter=",", padding=None):
    rows = [
        [f"{value:.10g}" if PARTS[part](i, j) else padding for j, value in enumerate(row)]
        for i, row in enumerate(D)
    ]
    if names:
        rows = [[name, *row] for name, row in zip(names, rows, strict=False)]
    if header:
        rows.insert(0, ["", *names[: len(D)]])
    return "".join(delimiter.join(cell for cell in row if cell is not None) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(text, header=None, decimal=None, lower=False, **roles):
        (tmp_path / "d.txt").write_bytes(text.encode())
        return read_distances(tmp_path / "d.txt", Roles(**roles), header, decimal, lower).features

    return read


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("lower", [False, True])
def test_the_lengths_tell_the_form(read, part, lower):
    for n in range(3, 8):
        D = random_matrix(n)
        for delimiter in (",", " ", "\t", ";", ", ", "|"):
            np.testing.assert_allclose(read(written(D, part, delimiter=delimiter), lower=lower), D)
        for padding in ("", "NA"):
            np.testing.assert_allclose(read(written(D, part, padding=padding), lower=lower), D)
        european = written(D, part, delimiter=";").replace(".", ",").replace("\n", ";\r\n")
        np.testing.assert_allclose(read("\ufeffDistances of run 7\r\n\r\n" + european, lower=lower), D)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("names", NAMES)
def test_names_are_names(read, part, names):
    for n in (4, 5, 7):
        D = random_matrix(n)
        for delimiter in (",", " ", "\t"):
            np.testing.assert_allclose(read(written(D, part, NAMES[names], True, delimiter)), D)
        plain = written(D, part, NAMES[names], delimiter=" ")
        np.testing.assert_allclose(read(f"   {n}\n" + plain), D)
        np.testing.assert_allclose(read(plain, ids=("1",)), D)
        if part == "square" or names in ("words", "keywords"):
            np.testing.assert_allclose(read(plain), D)


@pytest.mark.parametrize("names", NAMES)
def test_as_pandas_writes_it(read, tmp_path, names):
    D = random_matrix(7)
    frame = pd.DataFrame(D, NAMES[names], NAMES[names])
    for text in (
        frame.to_csv(index=False),
        frame.to_csv(index_label="id"),
        frame.to_csv(quoting=1),
        frame.to_string(),
    ):
        np.testing.assert_allclose(read(text), D)
    frame.to_parquet(tmp_path / "d.parquet")
    np.testing.assert_allclose(read_distances(tmp_path / "d.parquet", Roles()).features, D)


@pytest.mark.parametrize(
    "text",
    [
        "  1 2 3\n2 1\n3 8 2\n4 4 9 3\n",  # As R prints a dist.
        '"5"\n"9" 1\n"2" 8 2\n"7" 4 9 3\n',
        "4\nSample 1  0 1 8 4\nSample 2  1 0 2 9\nSample 3  8 2 0 3\nSalmonella4 9 3 0\n",
        "4\nant 0 1\n  8 4\nbee 1 0\n  2 9\ncod 8 2\n  0 3\ndoe 4 9\n  3 0\n",
        "E. coli 0 1 8 4\nbee 1 0 2 9\nGadus morhua 8 2 0 3\ndoe 4 9 3 0\n",
        "4\n0 1 8 4\n1 0 2 9\n8 2 0 3\n4 9 3 0\n",
        "# a b c d\n0 1 8 4\n1 0 2 9\n8 2 0 3\n4 9 3 0\n# end\n",
        "a,b,c,d,label\n0,1,8,4,7\n1,0,2,9,7\n8,2,0,3,5\n4,9,3,0,5\n",
        "2e-16\n1,0\n8,2,-2e-16\n4,9,3,0\n",
        "1,8,4,2,9,3",
        "distance\n1\n8\n4\n2\n9\n3\n",
        "0 1 8 4 0 2 9 0 3 0",
        "0 1 8 4 1 0 2 9 8 2 0 3 4 9 3 0",
    ],
)
def test_other_forms(read, text):
    np.testing.assert_array_equal(read(text), LOOP)


@pytest.mark.parametrize("n", [4, 5, 9, 12])
def test_one_run(read, n):
    D = random_matrix(n)
    for mark in ",\n":
        np.testing.assert_allclose(read(mark.join(map(str, squareform(D)))), D)
    run = list(map(str, D[np.tril_indices(n, -1)]))
    for width in (1, 2, 3, 4, 6, 100):
        text = "\n".join(", ".join(run[start : start + width]) for start in range(0, len(run), width))
        np.testing.assert_allclose(read(text, lower=True), D)
    np.testing.assert_allclose(read(written(D, "lower", padding="0"), lower=True), D)


def test_a_huge_entry_makes_no_diagonal_of_the_others(read):
    assert read("1\n1e30,2\n").tolist() == [[0, 1, 1e30], [1, 0, 2], [1e30, 2, 0]]


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("fault", ["x", "n/a", None])
def test_one_faulty_cell_is_never_another_matrix(command, part, fault):
    rows = [line.split(",") for line in written(random_matrix(5), part).split()]
    for i, row in enumerate(rows):
        for j in range(len(row)):
            if (part, i, j, fault) == ("square", 0, 0, None):
                continue  # That is how R writes names.
            faulty = [*rows[:i], [*row[:j], *filter(None, [fault]), *row[j + 1 :]], *rows[i + 1 :]]
            Path("d.csv").write_text("\n".join(map(",".join, faulty)))
            assert command("persistence", "d.csv", "--lower-distance")[0] == 1, faulty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n8,x\n4,9,3\n", "line 2 holds 'x'"),
        ("1\n8,2\n4,9\n5,6,7,1\n", "1, 2, 2, 4 numbers"),
        ("0,1,8\n1,0,n/a\n8,2,0\n", r"line 2\), column '3'"),
        ("1,2,3,4", "it has 4"),
        ("n/a,2,3,4", "holds 'n/a'"),
        ("a,b,d\nx,y,1\ny,z,2\nx,z,3\n", "lists pairs"),
        ("\n\n", "no rows"),
    ],
)
def test_what_is_no_matrix_says_why(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("corner", ["x", "n/a", "#REF!", "O"])
@pytest.mark.parametrize("top", ["", "Distances\n"])
@pytest.mark.parametrize("n", [2, 4])
def test_text_in_a_squares_corner_makes_no_smaller_square(read, corner, top, n):
    on_a_line = abs(np.arange(n) - np.arange(n)[:, None])  # So the first column counts the rows below it.
    with pytest.raises(ValueError, match=rf"begins with '{corner}'.*--header"):
        read(top + corner + written(on_a_line, "square")[1:])


def test_the_user_says_that_numbers_below_a_corner_are_names(read):
    text = "sample" + written(LOOP, "square", NAMES["codes"], header=True)
    np.testing.assert_array_equal(read(text, header=True), LOOP)
    np.testing.assert_array_equal(read(text, ids=("1",)), LOOP)


def test_options_overrule_the_shape(read):
    numbered = "0,1,2,3\n1,0,5,6\n2,5,0,7\n3,6,7,0\n"
    assert (len(read(numbered)), len(read(numbered, header=True))) == (4, 3)
    assert read("1,5 2,5 3,5", decimal=",")[0].tolist() == [0, 1.5, 2.5]
    assert read("1,5\n2,5\n3,5\n", decimal=",", lower=True)[0].tolist() == [0, 1.5, 2.5]
    with pytest.raises(ValueError, match="Cannot use"):
        read("1,2,3,4\n" + written(LOOP, "square", NAMES["numbers"]), header=False)
    frame = pd.DataFrame(LOOP, columns=["id", "label", "c", "d"]).assign(group=[1, 1, 2, 2])
    np.testing.assert_array_equal(read(frame.to_csv(), labels="group"), LOOP)


FILES = {
    "d.phy": lambda path: path.write_text("    4\n" + written(LOOP, "square", NAMES["words"], delimiter=" ")),
    "lower.phy": lambda path: path.write_text("4\n" + written(LOOP, "lower", NAMES["words"], delimiter=" ")),
    "r.txt": lambda path: pd.DataFrame(LOOP, list("1234"), list("1234")).to_csv(
        path, sep=" ", quoting=2, index_label=False
    ),
    "lower.csv": lambda path: path.write_text("\n1;\n8;2;\n4;9;3;\n"),
    "upper.csv.gz": lambda path: path.write_bytes(gzip.compress(written(LOOP, "upper").encode())),
    "pdist.txt": lambda path: np.savetxt(path, [squareform(LOOP)]),
    "pdist.npy": lambda path: np.save(path, squareform(LOOP)),
    "pdist.mat": lambda path: scipy.io.savemat(path, {"D": squareform(LOOP)}),
    "d.mtx": lambda path: scipy.io.mmwrite(path, LOOP),
}


@pytest.mark.parametrize("name", FILES)
def test_every_command_takes_every_form(command, rng, name):
    FILES[name](Path(name))
    for flags in (["--metric", "precomputed"], ["--lower-distance"]):
        assert json.loads(command("persistence", name, *flags, "--json")[1])["diagrams"][1] == [[4, 8]]
    np.save("x.npy", rng.random((4, 3)))
    np.save("square.npy", LOOP)
    reports = [
        json.loads(
            command("embed", "x.npy", "--distances", file, "--out", "run", "--max-epochs", 1, "--json")[1]
        )
        for file in (name, "square.npy")
    ]
    assert reports[0]["quality"] == reports[1]["quality"]
    assert command("evaluate", name, "run/embedding.csv", "--metric", "precomputed")[0] == 0


def test_distances_in_another_order_than_the_data(command):
    pd.DataFrame(np.eye(4), NAMES["words"][3::-1], list("abcd")).to_csv("x.csv")
    Path("d.csv").write_text(written(LOOP, "square", NAMES["words"], True))
    assert "another order" in command("embed", "x.csv", "--distances", "d.csv", "--out", "run")[2]
