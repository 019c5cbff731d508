"""Markdown tables on standard output, and grids of embeddings."""

from matplotlib.figure import Figure

from numtopo.runtime.integers import ceil_divide

# For each score, its title and its format.
PAPER_COLUMNS = {
    "kl_0.01": ("KL 0.01", ".3f"),
    "kl_0.1": ("KL 0.1", ".3f"),
    "kl_1": ("KL 1", ".5f"),
    "mrre": ("MRRE", ".3f"),
    "continuity": ("Cont", ".3f"),
    "trustworthiness": ("Trust", ".3f"),
    "rmse": ("RMSE", ".1f"),
    "data_mse": ("MSE", ".4f"),
}
COLUMNS = PAPER_COLUMNS | {
    "distance_correlation": ("Corr", ".3f"),
    "accuracy": ("1-NN", ".3f"),
    "wasserstein_0": ("W0", ".0f"),
    "wasserstein_1": ("W1", ".0f"),
    "seconds": ("Time, s", ".1f"),
}


def print_header(first, *titles):
    """Begin a table with a column of names, and columns of numbers."""
    print()
    print_row(first, *titles)
    print("|---|" + "--:|" * len(titles))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_scores_header(first):
    print_header(first, *(title for title, _ in COLUMNS.values()))


def print_scores(name, scores):
    cells = [format(float(scores[key]), form) if key in scores else "" for key, (_, form) in COLUMNS.items()]
    print_row(name, *cells)


def picture_grid(panels, n_columns, size=2.2):
    """A figure of (title, embedding, labels) panels, each `size` inches wide."""
    n_rows = ceil_divide(len(panels), n_columns)
    figure = Figure((size * n_columns, (size + 0.1) * n_rows), dpi=90, layout="constrained")
    for place, (title, Z, labels) in enumerate(panels, 1):
        ax = figure.add_subplot(n_rows, n_columns, place)
        colours = "tab20" if labels.dtype.kind == "i" else "hsv"
        dot_size = min(8, 4000 / len(Z) + 0.4)
        ax.scatter(Z[:, 0], Z[:, 1], c=labels, s=dot_size, cmap=colours, linewidths=0)
        ax.set_title(title, fontsize=9)
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
    return figure
