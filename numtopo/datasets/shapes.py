"""Generated point clouds. Each shape gives float32 points, and a label for each."""

import numpy as np

from numtopo.datasets.dataset import Dataset

Labelled = tuple[np.ndarray, np.ndarray]

_SPHERES_COLUMNS = 101
_SPHERES_SEED = 42
_SPHERES_TEST_POINTS = 1000


def spheres() -> Dataset:
    """The paper's ten 100-spheres inside a larger one, with its random numbers and its split."""
    rng = np.random.RandomState(_SPHERES_SEED)
    centres = rng.normal(0, 1, (11, _SPHERES_COLUMNS))  # The paper draws an eleventh, and leaves it unused.
    parts = [_sphere(500, 5, rng) + centre for centre in centres[:10]]
    parts.append(_sphere(5000, 25, rng))
    points = np.concatenate(parts).astype(np.float32)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])

    shuffled = np.random.RandomState(_SPHERES_SEED).permutation(len(points))
    test, train = np.split(shuffled, [_SPHERES_TEST_POINTS])
    points = (points - points[train].mean(axis=0)) / points[train].std(axis=0)
    return Dataset(points[train], points[test], labels[train], labels[test])


def _sphere(n_points: int, radius: float, rng: "np.random.RandomState") -> np.ndarray:
    points = rng.randn(n_points, _SPHERES_COLUMNS)
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


def _noisy_points(columns: list[np.ndarray], noise: float, rng: "np.random.Generator") -> np.ndarray:
    points = np.column_stack(columns)
    return (points + rng.normal(0, noise, points.shape)).astype(np.float32)


def swiss_roll(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """Draw points from a rolled-up sheet in three dimensions.

    Parameters
    ----------
    n_points : int, default 1000
        How many points to draw.
    noise : float, default 0.0
        The standard deviation of the Gaussian noise that is added to each coordinate.
    random_state : int, optional
        The seed. By default each call gives other points.

    Returns
    -------
    points : ndarray of float32, shape (n_points, 3)
        A row for each point.
    labels : ndarray of shape (n_points,)
        Each point's angle along the roll.

    Examples
    --------
    >>> import numtopo as nt
    >>> points, labels = nt.datasets.swiss_roll(200, random_state=0)
    >>> points.shape
    (200, 3)
    """
    rng = np.random.default_rng(random_state)
    angle = rng.uniform(1.5 * np.pi, 4.5 * np.pi, n_points)
    height = rng.uniform(0, 21, n_points)
    columns = [angle * np.cos(angle), height, angle * np.sin(angle)]
    return _noisy_points(columns, noise, rng), angle


def s_curve(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """Draw points from a sheet that is bent into an S.

    Parameters
    ----------
    n_points : int, default 1000
        How many points to draw.
    noise : float, default 0.0
        The standard deviation of the Gaussian noise that is added to each coordinate.
    random_state : int, optional
        The seed. By default each call gives other points.

    Returns
    -------
    points : ndarray of float32, shape (n_points, 3)
        A row for each point.
    labels : ndarray of shape (n_points,)
        Each point's position along the S.

    Examples
    --------
    >>> import numtopo as nt
    >>> points, labels = nt.datasets.s_curve(200, random_state=0)
    >>> points.shape
    (200, 3)
    """
    rng = np.random.default_rng(random_state)
    angle = rng.uniform(-1.5 * np.pi, 1.5 * np.pi, n_points)
    depth = rng.uniform(0, 2, n_points)
    columns = [np.sin(angle), depth, np.sign(angle) * (np.cos(angle) - 1)]
    return _noisy_points(columns, noise, rng), angle


def torus(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """Draw points from a torus with radii 2 and 1, uniformly in its two angles.

    Parameters
    ----------
    n_points : int, default 1000
        How many points to draw.
    noise : float, default 0.0
        The standard deviation of the Gaussian noise that is added to each coordinate.
    random_state : int, optional
        The seed. By default each call gives other points.

    Returns
    -------
    points : ndarray of float32, shape (n_points, 3)
        A row for each point.
    labels : ndarray of shape (n_points,)
        Each point's angle round the hole.

    Examples
    --------
    >>> import numtopo as nt
    >>> points, labels = nt.datasets.torus(200, random_state=0)
    >>> points.shape
    (200, 3)
    """
    rng = np.random.default_rng(random_state)
    round_hole, round_tube = rng.uniform(0, 2 * np.pi, (2, n_points))
    from_axis = 2 + np.cos(round_tube)
    columns = [from_axis * np.cos(round_hole), from_axis * np.sin(round_hole), np.sin(round_tube)]
    return _noisy_points(columns, noise, rng), round_hole


def circles(n_points: int = 1000, noise: float = 0.02, random_state: int | None = None) -> Labelled:
    """Draw points from two concentric circles in the plane, with radii 1 and ½.

    Parameters
    ----------
    n_points : int, default 1000
        How many points to draw.
    noise : float, default 0.02
        The standard deviation of the Gaussian noise that is added to each coordinate.
    random_state : int, optional
        The seed. By default each call gives other points.

    Returns
    -------
    points : ndarray of float32, shape (n_points, 2)
        A row for each point.
    labels : ndarray of shape (n_points,)
        0 on the outer circle, and 1 on the inner.

    Examples
    --------
    >>> import numtopo as nt
    >>> points, labels = nt.datasets.circles(200, random_state=0)
    >>> points.shape
    (200, 2)
    """
    rng = np.random.default_rng(random_state)
    angle = rng.uniform(0, 2 * np.pi, n_points)
    labels = np.arange(n_points) % 2
    radius = np.where(labels == 0, 1.0, 0.5)
    columns = [radius * np.cos(angle), radius * np.sin(angle)]
    return _noisy_points(columns, noise, rng), labels
