"""The page as a file, and in a notebook."""

import functools
import html
import os
import string
from importlib import resources

from numtopo.io.atomic import replacing
from numtopo.plot.pages.packing import Part, shortened, to_script

# Each uses only those before it. They share one scope, since a page that is one file cannot import.
_SCRIPTS = ("elements", "content", "map", "names", "colours", "hover", "csv", "selection", "findings", "main")
_MAX_TITLE_LETTERS = 200


class Page:
    """A map to explore in a browser. As the last line of a notebook's cell, it shows there.

    Attributes
    ----------
    html : str
        The whole document, which needs no other file and no network.
    notes : list of str
        What was sampled, cut or rounded to keep it small. The page says the same.

    Examples
    --------
    >>> import numtopo as nt
    >>> Z, labels = nt.datasets.circles(300, random_state=0)
    >>> nt.plot.page(Z, labels, max_rows=100).notes
    ['It shows a random sample: 100 of 300 rows.']
    """

    def __init__(self, html: str, notes: list[str]) -> None:
        self.html = html
        self.notes = notes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page.

        Parameters
        ----------
        path : str or path
            The file, such as ``"map.html"``. One that exists is replaced once the new one is complete.
        """
        with replacing(path) as file:
            file.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Page of {len(self.html) / 1e6:.1f} MB: save it as an .html file, or show it in a notebook>"

    def _repr_html_(self) -> str:
        """A frame keeps the page and the notebook out of each other's reach."""
        quoted = self.html.replace("&", "&amp;").replace(
            "'", "&#39;"
        )  # The content is full of double quotes.
        return (
            "<iframe title='Map' sandbox='allow-scripts allow-downloads' "
            f"style='width:100%;height:680px;border:1px solid #ddd' srcdoc='{quoted}'></iframe>"
        )


def document_of(content: Part, title: str) -> str:
    printable_title = shortened(title, _MAX_TITLE_LETTERS).encode(errors="replace").decode()
    return string.Template(_asset("page.html")).substitute(
        title=html.escape(printable_title),
        style=_asset("page.css"),
        library=_library(),
        content=to_script(content),
        scripts="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )


def _asset(name: str) -> str:
    return (resources.files("numtopo.plot.pages") / "assets" / name).read_text("utf-8")


@functools.cache
def _library() -> str:
    """BokehJS with its licence, as the installed Bokeh ships it."""
    from bokeh.resources import Resources

    components = ["bokeh", "bokeh-api"]
    return ";\n".join(Resources("inline", minified=True, log_level="warn", components=components).js_raw)  # type: ignore[arg-type]
