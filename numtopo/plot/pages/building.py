"""``page``: its arguments, checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.io.columns import Table
from numtopo.plot.pages.columns import named_columns
from numtopo.plot.pages.content import Sources, content_of
from numtopo.plot.pages.document import Page, document_of
from numtopo.plot.pages.findings import check_audit
from numtopo.plot.pages.pictures import as_images, is_image_shape
from numtopo.quality.audit.results import Audit
from numtopo.validation import (
    as_floats,
    as_table,
    check_finite,
    check_integer,
    check_number,
    check_same_rows,
    column_names,
    some,
)

_MIN_MEGABYTES = 3  # The scripts take nearly 2.


def page(
    Z: ArrayLike,
    labels: Any = None,
    X: Any = None,
    audit: Audit | None = None,
    *,
    images: ArrayLike | None = None,
    feature_names: Sequence[str] | None = None,
    color: str | None = None,
    title: str = "Map",
    max_rows: int = 100_000,
    max_megabytes: float = 15.0,
) -> Page:
    """Make a page on which to explore a map: one HTML file, which needs no network.

    The page contains the labels, text, features and images that you pass, so share it as you would the data.

    Parameters
    ----------
    Z : array_like of shape (n, d)
        Any method's map. Its first two coordinates are drawn.
    labels : array_like of shape (n,), mapping of such columns, or data frame, optional
        Ids, classes, text and numbers, to see on hover, to search and to colour by.
    X : array_like or sparse matrix of shape (n, ...), optional
        The data, to colour by a feature and to see which features set a selection apart.
    audit : Audit, optional
        The result of ``numtopo.audit(X, Z)``, for its sentences, cycles, tears, phases and row errors.
    images : array_like of shape (n, height, width), optional
        A picture for each row, with any channels first or last. By default ``X``, if it has such a shape.
    feature_names : sequence of str, optional
        A name for each column of ``X``. By default a data frame's own, or else their numbers from 1.
    color : str, optional
        The column of ``labels`` to colour by at first. By default, the first with classes.
    title : str, default "Map"
        The heading.
    max_rows : int, default 100000
        Of more rows, the page shows a random sample, and says so.
    max_megabytes : float, default 15.0
        The file's greatest size, at least 3. The page says what it cut, rounded or sampled to stay below it.

    Returns
    -------
    Page
        Its ``save(path)`` writes the file, and a notebook shows it.

    Examples
    --------
    >>> import numtopo as nt
    >>> X, position = nt.datasets.swiss_roll(500, random_state=0)
    >>> nt.plot.page(X[:, [0, 2]], {"position": position}, X).save("map.html")
    """
    max_rows = check_integer("max_rows", max_rows, 1)
    if check_number("max_megabytes", max_megabytes) < _MIN_MEGABYTES:
        raise ValueError(f"max_megabytes must be at least {_MIN_MEGABYTES}, not {max_megabytes!r}.")
    points = as_floats(as_table(Z, "Z"))
    if not np.isfinite(points).all():  # Loading its kernel would take longer than writing a small page.
        check_finite(points, "Z")
    columns = named_columns(labels, len(points))
    if color is not None and color not in columns:
        raise ValueError(
            f"color must name a column of labels ({some(list(columns)) or 'none'}), not {color!r}."
        )
    if audit is not None:
        check_audit(audit, len(points))
    table = None
    names: Sequence[str] = ()
    if X is not None:
        table = as_table(X)
        check_same_rows(table.shape[0], len(points))
        row_shape = tuple(getattr(X, "shape", table.shape)[1:])
        names = _names_of(row_shape, column_names(X) if feature_names is None else feature_names)
        if images is None and is_image_shape(row_shape):
            images = table.reshape(-1, *row_shape)
    pictures = None if images is None else as_images(images, len(points))

    sources = Sources(points, columns, color, table, names, pictures, audit)
    budget = 1e6 * max_megabytes - len(document_of({}, str(title)).encode())
    content = content_of(sources, max_rows, budget)
    return Page(document_of(content, str(title)), content["notes"])


def page_of_table(
    Z: np.ndarray, table: Table, audit: Audit | None, title: str, distances: bool = False
) -> Page:
    """The page of a table that a command read. With ``distances``, its columns are no features."""
    X = None if distances else table.features
    if isinstance(X, np.ndarray) and is_image_shape(table.row_shape):
        X = X.reshape(-1, *table.row_shape)
    return page(
        Z, table.carried, X, audit, feature_names=table.feature_names, color=table.label_name, title=title
    )


def _names_of(row_shape: tuple[int, ...], given: Sequence[str] | None) -> list[str]:
    """The features' names. Without any, they are counted from 1, as a command counts a file's columns."""
    n_features = int(np.prod(row_shape))
    if given is not None:
        if len(given) != n_features:
            raise ValueError(f"X has {n_features} features, and there are {len(given)} feature_names.")
        return [str(name) for name in given]
    if is_image_shape(row_shape):
        return ["pixel " + ", ".join(str(i + 1) for i in place) for place in np.ndindex(row_shape)]
    return [f"feature {number}" for number in range(1, n_features + 1)]
