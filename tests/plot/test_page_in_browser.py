"""The page, driven in headless Chromium. Where the dots lie is read from screenshots.

It needs the ``browser`` extra, and ``chromium`` on the PATH or named by NUMTOPO_TEST_CHROMIUM.
"""

import csv
import io
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

import numtopo as nt
from numtopo.plot.pages.document import Page

pytestmark = pytest.mark.slow

BLUE, ORANGE, GREEN = "#1f77b4", "#ff7f0e", "#2ca02c"
TEAR, CYCLE = "#e11d48", "#1d2430"
ZERO_PHASE, HALF_PHASE = "#ea2626", "#26eaea"
PATIENCE = 60  # Seconds to wait for the page. It is no measure of speed.
MARKUP = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which(os.environ.get("NUMTOPO_TEST_CHROMIUM", "chromium"))
    if program is None:
        pytest.skip("Chromium is not installed")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
    ]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *quiet])


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page from a file. Afterwards, it must have asked for nothing else and reported no error."""
    path = tmp_path / "map.html"
    context = browser.new_context(viewport={"width": 1200, "height": 800}, offline=True)
    context.set_default_timeout(1000 * PATIENCE)
    tab = context.new_page()
    requests = []
    errors = []
    context.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error.message))
    # A request that the page's own policy blocks shows here.
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def open_page(page, in_notebook=False):
        if in_notebook:
            path.write_text(f"<meta charset='utf-8'>{page._repr_html_()}", "utf-8")
        else:
            page.save(path)
        tab.goto(path.as_uri())
        return Visitor(tab, tab.frame_locator("iframe") if in_notebook else tab)

    yield open_page
    context.close()
    assert errors == []
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {path.as_uri()}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "The page never got there."
        time.sleep(0.1)


class Visitor:
    """What a user can see and do. Places are pixels of the window."""

    def __init__(self, tab, document):
        self.tab = tab
        self.find = document.locator
        self.find("#status").wait_for(state="hidden")

    def pixels(self, colour):
        """Where the map has this colour, at full strength or nearly."""
        stage = self.find("#stage").bounding_box()
        stage |= {"y": stage["y"] + 45, "height": stage["height"] - 45}  # Without the buttons.
        picture = np.array(Image.open(io.BytesIO(self.tab.screenshot(clip=stage))).convert("RGB")) / 255
        is_like = abs(picture - to_rgb(colour)).max(axis=2) < 0.16
        return np.argwhere(is_like)[:, ::-1] + [stage["x"], stage["y"]]

    def sees(self, colour):
        return len(self.pixels(colour)) > 20

    def middle_of(self, colour):
        eventually(lambda: self.sees(colour))
        return np.median(self.pixels(colour), axis=0)

    def reads(self, selector, text):
        eventually(lambda: text in self.find(selector).inner_text())

    def hover(self, place):
        self.tab.mouse.move(*place)
        self.find("#tooltip").wait_for()
        names, values = (self.find(f"#tooltip {tag}").all_text_contents() for tag in ("dt", "dd"))
        return dict(zip(names, values, strict=True))

    def drag(self, *places):
        self.tab.mouse.move(*places[0])
        self.tab.mouse.down()
        for place in places[1:]:
            self.tab.mouse.move(*place, steps=4)
        self.tab.mouse.up()

    def lasso(self, middle, reach=90):
        self.find("#lasso").click()
        self.drag(*(middle + reach * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -0.9]])))

    def saved_rows(self):
        with self.tab.expect_download() as download:
            self.find("#save").click()
        with Path(download.value.path()).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


def three_groups(n_each=40, n_features=4):
    """Far apart on the map: "ant" is blue, "bee" orange and "cow" green. The third feature marks the bees."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], n_each)
    Z = np.array([[0, 0], [10, 3], [2, 8]])[group] + rng.uniform(-0.3, 0.3, (len(group), 2))
    X = rng.standard_normal((len(group), n_features), np.float32)
    X[:, 2] += 8 * (group == 1)
    labels = pd.DataFrame({"id": [f"s{row}" for row in range(len(Z))]})
    labels["kind"] = np.array(["ant", "bee", "cow"])[group]
    labels["weight"] = np.linspace(0, 1, len(Z))
    return Z, labels, X


def test_hover_tells_the_row_under_the_pointer(visit):
    Z, labels, X = three_groups()
    user = visit(nt.plot.page(Z, labels, X))
    user.reads("footer", "contains the data's labels and text")
    assert sorted(user.find("#names text").all_text_contents()) == ["ant", "bee", "cow"]
    user.find("#show-names").uncheck()
    assert user.find("#names text").count() == 0
    for colour, kind in [(BLUE, "ant"), (ORANGE, "bee"), (GREEN, "cow")]:
        card = user.hover(user.middle_of(colour))
        assert card["kind"] == kind
        assert card["id"] == labels["id"][int(card["row"]) - 1]
    user.tab.mouse.move(700, 150)
    user.find("#tooltip").wait_for(state="hidden")


def test_zooming_and_moving_keep_the_map_true(visit):
    user = visit(nt.plot.page(*three_groups()))
    ants, bees = user.middle_of(BLUE), user.middle_of(ORANGE)
    assert (ants[1] - bees[1]) / (bees[0] - ants[0]) == pytest.approx(0.3, abs=0.02)
    user.find("#zoom-out").click()
    eventually(lambda: np.allclose(user.middle_of(ORANGE) - user.middle_of(BLUE), (bees - ants) / 2, atol=12))
    before = user.middle_of(BLUE)
    user.drag((400, 400), (460, 360))
    eventually(lambda: np.allclose(user.middle_of(BLUE) - before, [60, -40], atol=5))
    assert user.hover(user.middle_of(ORANGE))["kind"] == "bee"
    for _ in range(4):
        user.tab.mouse.wheel(0, -200)
    eventually(lambda: not user.sees(BLUE))
    assert user.sees(ORANGE)
    user.find("#reset").click()
    eventually(lambda: np.allclose(user.middle_of(BLUE), ants, atol=5))
    user.tab.set_viewport_size({"width": 1600, "height": 800})
    eventually(lambda: user.middle_of(BLUE)[0] > ants[0] + 100)
    eventually(lambda: np.allclose(user.middle_of(ORANGE) - user.middle_of(BLUE), bees - ants, atol=5))
    assert user.hover(user.middle_of(GREEN))["kind"] == "cow"


def test_colouring_by_a_column_of_numbers_and_by_a_feature(visit):
    user = visit(nt.plot.page(*three_groups()))
    bees, cows = user.middle_of(ORANGE), user.middle_of(GREEN)
    for choice, highest in [("weight", cows), ("feature 3", bees)]:
        user.find("#colour").select_option(label=choice)
        user.reads("#key-title", choice)
        eventually(lambda: not user.sees(ORANGE))
        eventually(lambda: np.allclose(user.middle_of("#d8e219"), highest, atol=30))  # noqa: B023
    assert float(user.hover(bees)["feature 3"]) > 4


@pytest.mark.parametrize("in_notebook", [False, True], ids=["file", "notebook"])
def test_a_lasso_selects_explains_and_saves(visit, in_notebook):
    Z, labels, X = three_groups()
    user = visit(nt.plot.page(Z, labels, X), in_notebook)
    ants = user.middle_of(BLUE)
    user.lasso(user.middle_of(ORANGE), 50)
    user.reads("#selected", "40 rows")
    eventually(lambda: not user.sees(BLUE))
    name, means = user.find(".contrasts .entry").first.inner_text().split("\n")
    assert name == "feature 3"
    expected = [X[40:80, 2].mean(), np.delete(X[:, 2], np.s_[40:80]).mean()]
    assert list(map(float, means.split(" vs "))) == pytest.approx(expected, rel=0.01)

    saved = pd.DataFrame(user.saved_rows())
    assert list(saved) == ["row", "z1", "z2", "id", "kind", "weight"]
    assert list(map(int, saved["row"])) == list(range(41, 81))
    assert list(saved["id"]) == list(labels["id"][40:80])
    np.testing.assert_array_equal(saved[["z1", "z2"]].astype(float), Z[40:80])

    user.tab.keyboard.down("Shift")
    user.lasso(ants, 30)
    user.tab.keyboard.up("Shift")
    user.reads("#selected", "80 rows")
    user.find("#clear").click()
    eventually(lambda: user.sees(GREEN))


def test_search_and_the_legend_select_rows(visit):
    user = visit(nt.plot.page(*three_groups()))
    user.find("#search").fill("COW")
    user.reads("#selected", "40 rows")
    eventually(lambda: user.sees(GREEN) and not user.sees(ORANGE))
    user.find("#search").fill("rows 7 and 50")
    user.reads("#selected", "2 rows")
    assert [row["id"] for row in user.saved_rows()] == ["s6", "s49"]
    user.find("#search").fill(".*")
    user.reads("#selected", "No row matches")
    user.find("#legend .entry", has_text="bee").click()
    assert {row["kind"] for row in user.saved_rows()} == {"bee"}
    assert user.find("#search").input_value() == ""


def test_hover_shows_the_rows_own_image(visit):
    Z, labels, _ = three_groups(100)
    images = np.zeros((300, 8, 8, 3))
    images[:100, ..., 0] = 1
    images[100:, ..., 2] = 1
    user = visit(nt.plot.page(Z, labels, images=images))
    places = [user.middle_of(colour) for colour in (BLUE, GREEN)]
    for place, colour in zip(places, ["#ff0000", "#0000ff"], strict=True):
        user.hover(place)
        eventually(lambda: len(user.pixels(colour)) > 5000)  # noqa: B023


def test_the_audit_can_be_read_and_its_lines_switched(visit):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    Z = np.column_stack([np.cos(0.7 * angles), np.sin(0.7 * angles)])
    report = nt.audit(X, Z)
    user = visit(nt.plot.page(Z, ["ring"] * 40, X, report, color="label"))
    assert user.find("#sentences p").all_text_contents() == report.sentences(["ring"] * 40, first_row=1)
    user.find("#show-names").uncheck()
    for name, colour in [("Tears", TEAR), ("Cycles", CYCLE)]:
        eventually(lambda: user.sees(colour))  # noqa: B023
        user.find("#layers label", has_text=name).click()
        eventually(lambda: not user.sees(colour))  # noqa: B023
    user.find("#layers label", has_text="Tears").click()
    eventually(lambda: user.sees(TEAR))

    user.find(".loop", has_text="1 torn").click()
    user.reads("#key-title", "phase of loop 1")
    eventually(lambda: user.sees(ZERO_PHASE) and user.sees(HALF_PHASE))
    user.find("#colour").select_option(label="row error")
    eventually(lambda: not user.sees(HALF_PHASE))
    user.find("#sentences .link").first.click()
    assert [int(row["row"]) for row in user.saved_rows()] == sorted(report.loops[0].tears[0] + 1)


def test_markup_and_formulas_stay_text(visit):
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "\r=1"]
    harmless = ["-3.5", "$$x^2$$", 'a,"b"\nc', "a;=1", "日本語", "__proto__"]
    texts = [MARKUP, *formulas, *harmless]
    Z = np.column_stack([np.arange(13), np.arange(13) ** 2 / 13])
    labels = {MARKUP: [MARKUP] + ["other"] * 12, "=text": texts, "row": range(13)}
    user = visit(nt.plot.page(Z, labels, Z, feature_names=[MARKUP, "<b>"], title=MARKUP))
    assert user.hover(user.middle_of(BLUE))["=text"] == MARKUP
    assert user.find("#names text", has_text="</script><img").count() == 1
    user.find("#search").fill("<img src=x")
    user.reads("#selected", "1 row")
    for place in ("h1", "#key-title", "#legend", "#colour", ".contrasts", ".example"):
        assert MARKUP in user.find(place).text_content()
    assert user.find("img, b").count() == 0
    assert user.tab.title() == MARKUP

    user.find("#search").fill("rows " + ", ".join(map(str, range(1, 14))))
    user.reads("#selected", "13 rows")
    saved = user.saved_rows()
    assert list(saved[0]) == ["row", "z1", "z2", MARKUP, "'=text", "row (input)"]
    assert [row["'=text"] for row in saved] == [MARKUP, *(f"'{text}" for text in formulas), *harmless]


@pytest.mark.parametrize(
    "Z",
    [[[3, 4]], np.ones((5, 2)), [[0], [1], [2]], 1e-30 * np.eye(3), 1e9 + np.eye(3)],
    ids=["one row", "one place", "a line", "tiny", "far from zero"],
)
def test_odd_maps_open(visit, Z):
    user = visit(nt.plot.page(Z))
    eventually(lambda: user.sees(BLUE))
    assert "row" in user.hover(user.pixels(BLUE)[10])


@pytest.mark.parametrize("n_each", [33_333, 50_000], ids=["whole", "sampled"])
def test_a_large_wide_map_with_images_is_small_and_works(visit, tmp_path, n_each):
    Z, labels, X = three_groups(n_each, 400)
    user = visit(nt.plot.page(Z, labels, X.reshape(-1, 20, 20)))
    assert (tmp_path / "map.html").stat().st_size < 15e6
    assert user.find("#size").inner_text() in ("99,999 rows", "a sample of 100,000 of 150,000 rows")
    bees = user.middle_of(ORANGE)
    assert user.hover(bees)["kind"] == "bee"
    assert user.find("#tooltip .picture").count() == 1
    user.lasso(bees, 50)
    user.reads(".contrasts .entry:first-child", "pixel 1, 3")
    saved = user.saved_rows()
    assert {row["kind"] for row in saved} == {"bee"}
    assert len(saved) == pytest.approx(33_333, rel=0.02)


def test_the_page_that_embed_writes(visit, command):
    Z, labels, _ = three_groups()
    pd.DataFrame({"x": Z[:, 0], "y": Z[:, 1], "id": labels["id"], "label": labels["kind"]}).to_csv("data.csv")
    assert command("embed", "data.csv", "--out", "run")[0] == 0
    user = visit(Page(Path("run/map.html").read_text("utf-8"), []))
    assert user.hover(user.middle_of(ORANGE))["label"] == "bee"
    user.reads("#sentences", "no significant loop")
