"""The three experiments of Rieck et al. (2019), with numtopo's layers and Adam."""

import itertools

import numpy as np
from matplotlib.figure import Figure

import numtopo as nt
from numtopo import nn

BATCH_SIZE, CHECKS_PER_EPOCH = 128, 4


class Classifier:
    def __init__(self, layers, seed):
        self.rng, self.network = np.random.default_rng(seed), nn.Network("net", layers)
        self.parameters = nn.Parameters(*self.network.initialize(784, self.rng)[:2])

    def loss(self, parameters, x, labels, rng=None):
        return nn.cross_entropy(self.network(parameters, x, rng), labels)

    def train(self, X, labels, n_epochs, rate):
        """Yields at each check."""
        adam, n_batches = nn.Adam(self.parameters), len(X) // BATCH_SIZE
        for _ in range(n_epochs):
            batches = self.rng.permutation(len(X))[: n_batches * BATCH_SIZE].reshape(n_batches, -1)
            for part in np.array_split(batches, CHECKS_PER_EPOCH):
                for batch in part:
                    self.parameters.differentiate(self.loss, X[batch], labels[batch], self.rng)
                    adam.step(rate)
                yield

    def fit(self, data, n_epochs, rate):
        list(self.train(data.train, data.train_labels, n_epochs, rate))
        return self

    def accuracy(self, data):
        return 100 * np.mean(self.network(self.parameters, data.test).argmax(axis=1) == data.test_labels)

    def weights(self):
        """The matrices with their biases as one more input, as in the paper."""
        arrays = self.parameters.arrays()
        prefixes = [name.removesuffix("weight") for name in arrays if name.endswith("weight")]
        return [np.vstack([arrays[prefix + "weight"], arrays[prefix + "affine"][0]]) for prefix in prefixes]


def measure(weights, accuracy, rng):
    """Beside NP, its value once the weights are shuffled, which leaves only their distribution."""
    result = nt.neural_persistence(weights)
    shuffled = nt.neural_persistence([rng.permutation(W.ravel()).reshape(W.shape) for W in weights])
    spread = np.mean([W.std() for W in weights]) / result.scale
    return result.mean, result.normalized_bounds[:, 0].mean(), shuffled.mean, spread, accuracy


def measure_trained(layers, data, n_epochs, rate, seed):
    model = Classifier(layers, seed).fit(data, n_epochs, rate)
    return measure(model.weights(), model.accuracy(data), model.rng)


def report(title, groups, ax):
    print(f"\n| {title} | Normalised NP | Lower bound | Shuffled | Std / largest | Accuracy, % |")
    print("|---|--:|--:|--:|--:|--:|")
    for x, (name, runs) in enumerate(groups.items()):
        columns = np.transpose(runs)
        means = [f"{c.mean():.3f}" for c in columns[1:4]] + [f"{columns[4].mean():.1f}".replace("nan", "")]
        print(
            f"| {name} | {columns[0].mean():.3f} ± {columns[0].std():.3f} | {' | '.join(means)} |", flush=True
        )
        ax.plot(np.full(len(runs), x), columns[0], "C0o", alpha=0.6, label="NP" * (x == 0))
        ax.plot(
            np.full(len(runs), x + 0.15), columns[1], "C1_", markersize=10, label="lower bound" * (x == 0)
        )
    ax.set_xticks(range(len(groups)), [name.replace(", ", "\n") for name in groups])
    ax.set(title=title, ylabel="normalised neural persistence")
    ax.legend()


def perceptrons(mnist, seeds, ax):
    rates = {"trained": 1e-3, "rate, too low": 1e-7, "rate, too high": 1.0}
    groups = {
        name: [measure_trained([nn.Dense(10)], mnist, 10, rate, s) for s in seeds]
        for name, rate in rates.items()
    }
    rng = np.random.default_rng(0)
    groups["Gaussian"] = [measure([rng.normal(size=(785, 10))], np.nan, rng) for _ in seeds]
    groups["uniform"] = [measure([rng.uniform(-1, 1, (785, 10))], np.nan, rng) for _ in seeds]
    report("(a) Perceptrons", groups, ax)


def regularisers(mnist, seeds, ax):
    blocks = {
        "plain": [nn.Dense(650, "relu")],
        "batch norm": [nn.Dense(650, "norm-relu")],
        "dropout": [nn.Dense(650, "relu"), nn.Dropout(0.5)],
    }
    groups = {
        name: [measure_trained([*block, *block, nn.Dense(10)], mnist, 10, 3e-4, seed) for seed in seeds]
        for name, block in blocks.items()
    }
    report("(b) 784-650-650-10", groups, ax)


def training_curves(fashion, seed):
    """Neural persistence, minus the validation loss, and the test accuracy at each check."""
    model, monitor = Classifier(nn.mlp([300, 100], 10), seed), nt.NeuralPersistenceMonitor()
    X, labels, rows = fashion.train, fashion.train_labels, []
    for _ in model.train(X[5000:], labels[5000:], 40, 3e-4):
        monitor.update(model.weights())
        rows.append(
            (
                monitor.history[-1],
                -model.loss(model.parameters, X[:5000], labels[:5000]),
                model.accuracy(fashion),
            )
        )
    return np.transpose(rows)


def early_stopping(fashion, seeds, ax):
    runs = [training_curves(fashion, seed) for seed in seeds]

    def stop(curve, burn_in, patience):
        rule = nt.NeuralPersistenceMonitor(patience * CHECKS_PER_EPOCH, burn_in * CHECKS_PER_EPOCH)
        return next((check for check, value in enumerate(curve) if rule.observe(value)), len(curve) - 1)

    print("\n| (c) Burn-in, patience | Epochs, NP | Epochs, loss | Accuracy, NP | Accuracy, loss |")
    print("|---|--:|--:|--:|--:|")
    for burn_in, patience in itertools.product((0, 5), (1, 2, 5)):
        stops = np.array([[stop(curve, burn_in, patience) for curve in run[:2]] for run in runs])
        epochs = (stops.mean(axis=0) + 1) / CHECKS_PER_EPOCH
        accuracies = np.mean([run[2][checks] for run, checks in zip(runs, stops, strict=True)], axis=0)
        print(f"| {burn_in}, {patience} | {' | '.join(f'{v:.1f}' for v in (*epochs, *accuracies))} |")
    other = ax.twinx()
    for persistence, score, _ in runs:
        epochs = np.arange(1, len(score) + 1) / CHECKS_PER_EPOCH
        ax.plot(epochs, persistence, "C0", linewidth=1)
        other.plot(epochs, -score, "C1", linewidth=0.6)
    ax.set(title="(c) Fashion-MNIST, 784-300-100-10", xlabel="epoch")
    ax.set_ylabel("normalised neural persistence", color="C0")
    other.set_ylabel("validation loss", color="C1")


def run(runs):
    mnist, fashion = runs.dataset("mnist"), runs.dataset("fashion-mnist")
    if mnist is None or fashion is None:
        return
    figure, seeds = Figure((14, 4), dpi=100, layout="constrained"), range(5)
    axes = figure.subplots(1, 3)
    perceptrons(mnist, seeds, axes[0])
    regularisers(mnist, seeds, axes[1])
    early_stopping(fashion, seeds, axes[2])
    runs.save(figure, "neural_persistence.png")
