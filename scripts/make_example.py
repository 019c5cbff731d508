"""Write data/example.csv: two nested rings and a ball, turned at random into six dimensions."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
angle = rng.uniform(0, 2 * np.pi, 100)
ring = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(100)])
ball = rng.normal((5, 0, 1), 0.3, (100, 3))
shapes = {"small ring": ring, "large ring": 2.5 * ring[::-1], "ball": ball}
rotation = np.linalg.qr(rng.normal(size=(6, 3))).Q.T
lines = ["name,a,b,c,d,e,f,shape"]
for shape, points in shapes.items():
    noisy = points @ rotation + rng.normal(0, 0.03, (100, 6))
    for row in noisy:
        name = f"p{len(lines):03}"
        numbers = ",".join(f"{value:.4f}" for value in row)
        lines.append(f"{name},{numbers},{shape}")
path = Path(__file__).parents[1] / "data" / "example.csv"
path.write_text("\n".join(lines) + "\n")
