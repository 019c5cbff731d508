"""What a page holds, read back without a browser."""

import base64
import io
import json
import tomllib
import zlib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from PIL import Image
from scipy import sparse

import numtopo as nt
from numtopo.io.columns import Table
from numtopo.plot.axes import offscreen
from numtopo.plot.pages import page_of_table

ROOT = Path(__file__).parents[2]
MARKUP = "</script></title><img src=x onerror=alert(1)><!-- $title &amp; ' \" \u2028"


class Parsed(HTMLParser):
    """A document's start tags, and the text after each."""

    def __init__(self, document):
        super().__init__()
        self.tags = []
        self.feed(document)

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag, "text": "", **dict(attributes)})

    def handle_data(self, data):
        if self.tags:
            self.tags[-1]["text"] += data


def unpacked(item):
    if "packed" not in item:
        return item
    data = zlib.decompress(base64.b64decode(item["packed"]))
    return json.loads(data) if item["type"] == "json" else np.frombuffer(data, item["type"])


def content_of(page):
    (script,) = (tag for tag in Parsed(page.html).tags if tag.get("id") == "content")
    return json.loads(script["text"], object_hook=unpacked)


def features_of(content):
    part = content["features"]
    stored = part["values"].reshape(len(part["names"]), -1).T
    if "scales" not in part:
        return stored
    centres, spreads, steps = part["scales"].reshape(-1, 3).T
    return np.where(stored == -128, np.nan, centres + spreads * np.sinh(steps * stored))


def picture_of(content, dot):
    part = content["pictures"]
    sheet, place = divmod(dot, part["across"] ** 2)
    down, across = divmod(place, part["across"])
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(part["sheets"][sheet]))), float)
    return pixels[down * part["height"] :, across * part["width"] :][: part["height"], : part["width"]]


def test_each_dot_has_its_rows_place_labels_and_features(rng):
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
    Z = rng.normal(size=(300, 2))
    labels = pd.DataFrame({"size": rng.random(300), "kind": rng.choice(["x", "y"], 300)})
    labels.index = [f"cell {k}" for k in range(300)]
    page = nt.plot.page(Z, labels, X)
    content = content_of(page)
    rows = content["rows"]
    assert sorted(rows) == list(range(300))
    np.testing.assert_array_equal(np.column_stack([content["x"], content["y"]]), Z[rows])
    np.testing.assert_array_equal(features_of(content), X.to_numpy()[rows])
    assert content["features"]["names"] == ["a", "b", "c"]
    size, kind, index = content["columns"]
    assert list(map(float, size["cells"])) == list(labels["size"].iloc[rows])
    assert [kind["classes"][k]["name"] for k in kind["classOfDot"]] == list(labels["kind"].iloc[rows])
    assert index["cells"] == list(labels.index[rows])
    assert content["colourColumn"] == 1
    assert page.notes == []


@pytest.mark.parametrize(
    ("labels", "cells"),
    [
        (pd.array([2**60 + 1, None], "Int64"), ["1152921504606846977", ""]),
        (pd.Categorical(["None", None]), ["None", ""]),
        (pd.Series([[1, 2], []]), ["[1, 2]", "[]"]),
        (np.array([0.1, np.nan], ">f4"), ["0.1", ""]),
        (np.array([b"a", b"\xff"]), ["a", "\ufffd"]),
    ],
)
def test_columns_of_any_type_keep_their_values(labels, cells):
    content = content_of(nt.plot.page(np.eye(2), labels))
    assert content["columns"][0]["cells"] == [cells[row] for row in content["rows"]]


def test_a_sample_has_the_colours_of_the_picture():
    labels = ["a rare class"] + [f"class {k % 40}" for k in range(999)]
    Z = np.column_stack([np.arange(1000), np.zeros(1000)])
    dots = nt.plot.embedding(Z, labels, offscreen(5, 5)).collections[0]
    colour_of_row = dots.get_facecolors()[dots.get_offsets()[:, 0].argsort()]
    page = nt.plot.page(Z, labels, max_rows=100)
    content = content_of(page)
    (column,) = content["columns"]
    assert "a rare class" not in column["cells"]
    colours = [column["classes"][k]["colour"] for k in column["classOfDot"]]
    assert colours == list(map(to_hex, colour_of_row[content["rows"]]))
    assert content["notes"] == page.notes == ["It shows a random sample: 100 of 1,000 rows."]


def test_users_text_adds_no_element_and_nothing_is_linked():
    plain = Parsed(nt.plot.page([[0, 1]], ["a"], [[2]]).html)
    page = nt.plot.page([[0, 1]], {MARKUP: [MARKUP]}, [[2]], feature_names=[MARKUP], title=MARKUP)
    tags = Parsed(page.html).tags
    assert [tag["tag"] for tag in tags] == [tag["tag"] for tag in plain.tags]
    assert [tag["text"].strip() for tag in tags if tag["tag"] in ("title", "h1")] == [MARKUP.strip()] * 2
    assert [tag[key] for tag in tags for key in ("src", "href") if key in tag] == ["data:,"]
    (column,) = content_of(page)["columns"]
    assert column["name"] == column["cells"][0] == MARKUP


def test_a_notebook_gets_the_same_document_in_a_sandbox():
    page = nt.plot.page([[0, 1]], [MARKUP], title=MARKUP)
    (frame,) = Parsed(page._repr_html_()).tags
    assert frame["srcdoc"] == page.html
    assert "allow-same-origin" not in frame["sandbox"]


def test_the_same_input_gives_the_same_file(tmp_path):
    for name in ("one.html", "two.html"):
        nt.plot.page(np.eye(3), ["é", "日本", "bad \udc80"], title="\udc80").save(tmp_path / name)
    assert (tmp_path / "one.html").read_text("utf-8") == (tmp_path / "two.html").read_text("utf-8")


def test_rounded_features_survive_wild_missing_and_constant_values(rng):
    X = rng.normal(size=(3000, 200))
    X[:, 0] += 1e9
    X[7, 1] = 1e12
    X[8, 2] = np.nan
    X[:, 3] = 5
    X[:, 4] *= rng.random(3000) < 0.05
    content = content_of(nt.plot.page(X[:, 5:7], X=X))
    exact = X[content["rows"]]
    errors = abs(features_of(content) - exact)
    assert np.argwhere(np.isnan(errors)).tolist() == np.argwhere(np.isnan(exact)).tolist()
    assert np.nanmax(np.delete(errors, 1, axis=1)) < 0.08
    assert np.median(errors[:, 1]) < 0.08
    assert not errors[np.isin(exact, [0, 5])].any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_of_very_many_features_the_most_varied_are_kept(rng, form):
    X = rng.normal(size=(60, 2500)) * np.where(np.arange(2500) < 500, 0.01, 1)
    page = nt.plot.page(X[:, :2], X=form(X))
    content = content_of(page)
    assert content["features"]["names"] == [f"feature {k}" for k in range(501, 2501)]
    np.testing.assert_array_equal(features_of(content), X[content["rows"], 500:])
    assert "2,000 that vary most" in page.notes[0]


@pytest.mark.parametrize("layout", ["grey", "channels first", "channels last", "large"])
def test_each_dot_has_its_rows_image(rng, layout):
    side = 60 if layout == "large" else 8
    corners = rng.integers(0, 2, (300, 2, 2))
    grey = np.kron(corners, np.ones((side, side), np.int8)) * 2 - 1
    images = {"channels first": np.stack([grey] * 3, 1), "channels last": np.stack([grey] * 3, 3)}
    content = content_of(nt.plot.page(rng.random((300, 2)), images=images.get(layout, grey)))
    for dot in (0, 17, 255, 299):
        picture = picture_of(content, dot)
        quarter = len(picture) // 4
        seen = picture[quarter :: 2 * quarter, quarter :: 2 * quarter, 0]
        np.testing.assert_allclose(seen, 255 * corners[content["rows"][dot]], atol=12)


def test_a_commands_table_brings_its_images_and_no_distances(rng):
    Z = rng.random((36, 2))
    table = Table(rng.random((36, 36)), None, {"a": np.arange(36) % 2, "b": np.arange(36)}, "b", (6, 6))
    content = content_of(page_of_table(Z, table, None, "title"))
    assert content["pictures"]["count"] == 36
    assert content["features"]["names"][7] == "pixel 2, 2"
    assert content["colourColumn"] == 1
    assert "features" not in content_of(page_of_table(Z, table, None, "title", distances=True))


def long_texts(rng, n):
    return {"labels": [rng.bytes(500).hex() for _ in range(n)]}


def many_measurements(rng, n):
    return {"labels": {f"time {k}": 1e4 + rng.random(n) for k in range(45)}}


def wide_table(rng, n):
    return {"X": rng.random((n, 600), np.float32)}


def noisy_images(rng, n):
    return {"X": rng.integers(0, 256, (n, 40, 40), np.uint8)}


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (long_texts, "Texts are cut"),
        (many_measurements, "rounded to 4 digits"),
        (wide_table, "rows drawn at random"),
        (noisy_images, "Images are compressed"),
    ],
)
def test_detail_gives_way_before_rows_and_the_page_says_so(rng, make, note):
    page = nt.plot.page(rng.random((5000, 2)), **make(rng, 5000), max_megabytes=3)
    assert len(page.html.encode()) <= 3e6
    content = content_of(page)
    assert len(content["rows"]) == 5000
    assert note in " ".join(content["notes"])
    assert all(len(set(column["cells"])) > 500 for column in content["columns"])


def test_rows_give_way_last(rng):
    labels = {f"id {k}": rng.integers(10**15, size=3000) for k in range(101)}
    page = nt.plot.page(rng.random((3000, 2)), labels, color="id 100", max_megabytes=3)
    assert len(page.html.encode()) <= 3e6
    content = content_of(page)
    assert f"sample: {len(content['rows']):,} of 3,000 rows. It holds 100 of 101" in " ".join(page.notes)
    assert content["columns"][content["colourColumn"]]["cells"] == list(
        map(str, labels["id 100"][content["rows"]])
    )


def test_a_far_row_keeps_its_place_outside_the_first_view(rng):
    Z = rng.normal(size=(300, 2))
    Z[0] = 1e12
    content = content_of(nt.plot.page(Z))
    assert max(content["view"]["high"]) < 6
    assert content["x"].max() == 1e12
    assert "1 of the rows" in content["notes"][0]


def test_a_sample_breaks_no_cycle():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    Z = np.column_stack([np.cos(0.7 * angles), np.sin(0.7 * angles)])
    report = nt.audit(X, Z)
    content = content_of(nt.plot.page(Z, audit=report, max_rows=20))
    (loop,) = content["audit"]["loops"]
    np.testing.assert_array_equal(loop["cycle"].reshape(-1, 4)[:, :2], Z[report.loops[0].rows])
    np.testing.assert_array_equal(loop["tears"], Z[report.loops[0].tears].ravel())
    np.testing.assert_allclose(loop["phase"], report.loops[0].phase[content["rows"]], rtol=1e-3)
    np.testing.assert_allclose(content["audit"]["rowErrors"], report.row_errors[content["rows"]], rtol=1e-3)
    assert content["audit"]["sentences"] == report.sentences(first_row=1)
    with pytest.raises(ValueError, match="The audit is of 200 rows, and Z has 199"):
        nt.plot.page(Z[1:], audit=report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Z": [[0, 0], [1, np.nan]]}, "Z .* row 1"),
        ({"labels": {"kind": ["a"]}}, r"2 points, and the column 'kind' of shape \(1,\)"),
        ({"labels": "kind"}, "2 points, and the column 'label'"),
        ({"labels": {"kind": [1, 2]}, "color": "sort"}, "'kind'.*not 'sort'"),
        ({"X": np.eye(3)}, "must match row for row"),
        ({"X": np.eye(2), "feature_names": ["a"]}, "2 features, and there are 1 feature_names"),
        ({"images": np.eye(2)}, r"shape \(2, height, width\)"),
        ({"audit": "kept"}, "result of numtopo.audit"),
        ({"max_rows": 0}, "max_rows"),
        ({"max_megabytes": 1}, "at least 3"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        nt.plot.page(**{"Z": np.eye(2)} | arguments)


def test_the_pages_files_are_declared_for_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    patterns = settings["tool"]["setuptools"]["package-data"]["numtopo"]
    shipped = {path for pattern in patterns for path in (ROOT / "numtopo").glob(pattern)}
    assets = {path for path in (ROOT / "numtopo").rglob("*") if path.suffix in (".js", ".css", ".html")}
    assert assets
    assert assets <= shipped
