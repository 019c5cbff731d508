"""A loop that winds through several dimensions, embedded with and without loops in the loss."""

import numpy as np

import numtopo as nt
from experiments.display import picture_grid


def twisted_loop(n_points=400):
    """Its two leading principal components draw a figure of eight."""
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 2 * np.pi, n_points)
    points = np.column_stack([2 * np.sin(t), 1.4 * np.sin(2 * t), 0.9 * np.cos(t), 0.5 * np.cos(3 * t)])
    return points + rng.normal(0, 0.02, points.shape), t


def embed(X, max_dim, seed):
    return {"Z": nt.TopologicalAutoencoder(max_dim=max_dim, random_state=seed).fit_transform(X)}


def lifetimes(bars):
    return bars[:, 1] - bars[:, 0]


def run(runs):
    X, angles = twisted_loop()
    bars = nt.rips_persistence(X).diagrams[1]
    long_life = lifetimes(bars).max() / 5
    panels = []
    print("\n| max_dim | Wasserstein distance in dimension 1, by seed | Long loops, by seed |\n|---|---|---|")
    for max_dim in (0, 1):
        distances = []
        counts = []
        for seed in range(5):
            Z = runs.kept(f"loop {max_dim} {seed}", embed, X, max_dim, seed)["Z"]
            found = nt.rips_persistence(Z).diagrams[1]
            distances.append(f"{nt.wasserstein_distance(bars, found):.2f}")
            counts.append(str(np.count_nonzero(lifetimes(found) > long_life)))
            panels.append((f"max_dim={max_dim}, seed {seed}", Z, angles))
        print(f"| {max_dim} | {', '.join(distances)} | {', '.join(counts)} |")
    longest_first = np.sort(lifetimes(bars))[::-1]
    print(f"\nThe data's longest loops: {longest_first[:3].round(2)}")
    runs.save(picture_grid(panels, 5), "loops.jpg")
