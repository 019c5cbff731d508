"""Generated point clouds. Each shape gives float32 points, and a label for each."""

import numpy as np

Labelled = tuple[np.ndarray, np.ndarray]


def spheres() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The paper's ten 100-spheres inside a larger one, with its random numbers and its split."""
    rng = np.random.RandomState(42)

    def sphere(n_points: int, radius: float) -> np.ndarray:
        points = rng.randn(n_points, 101)
        return radius * points / np.linalg.norm(points, axis=1, keepdims=True)

    centres = rng.normal(0, 1, (11, 101))
    parts = [*(sphere(500, 5) + centre for centre in centres[:10]), sphere(5000, 25)]
    points = np.concatenate(parts).astype(np.float32)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    test, train = np.split(np.random.RandomState(42).permutation(len(points)), [1000])
    points = (points - points[train].mean(axis=0)) / points[train].std(axis=0)
    return points[train], points[test], labels[train], labels[test]


def _points(columns: list[np.ndarray], noise: float, rng: np.random.Generator) -> np.ndarray:
    points = np.column_stack(columns)
    return (points + rng.normal(0, noise, points.shape)).astype(np.float32)


def swiss_roll(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """A rolled-up sheet in three dimensions, labelled by the angle along the roll."""
    rng = np.random.default_rng(random_state)
    angle = rng.uniform(1.5 * np.pi, 4.5 * np.pi, n_points)
    columns = [angle * np.cos(angle), rng.uniform(0, 21, n_points), angle * np.sin(angle)]
    return _points(columns, noise, rng), angle


def s_curve(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """A sheet bent into an S, labelled by the position along it."""
    rng = np.random.default_rng(random_state)
    angle = rng.uniform(-1.5 * np.pi, 1.5 * np.pi, n_points)
    columns = [np.sin(angle), rng.uniform(0, 2, n_points), np.sign(angle) * (np.cos(angle) - 1)]
    return _points(columns, noise, rng), angle


def torus(n_points: int = 1000, noise: float = 0.0, random_state: int | None = None) -> Labelled:
    """A torus with radii 2 and 1, uniform in its two angles and labelled by the one round the hole."""
    rng = np.random.default_rng(random_state)
    around, tube = rng.uniform(0, 2 * np.pi, (2, n_points))
    reach = 2 + np.cos(tube)
    return _points([reach * np.cos(around), reach * np.sin(around), np.sin(tube)], noise, rng), around


def circles(n_points: int = 1000, noise: float = 0.02, random_state: int | None = None) -> Labelled:
    """Two concentric circles in the plane, with radii 1 (label 0) and ½ (label 1)."""
    rng = np.random.default_rng(random_state)
    angle, labels = rng.uniform(0, 2 * np.pi, n_points), np.arange(n_points) % 2
    radius = 1 - labels / 2
    return _points([radius * np.cos(angle), radius * np.sin(angle)], noise, rng), labels
