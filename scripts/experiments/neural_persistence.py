"""The three experiments of Rieck et al. (2019)."""

import itertools
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import numtopo as nt
from experiments.classifier import CHECKS_PER_EPOCH, N_PIXELS, Classifier
from experiments.display import print_header, print_row
from numtopo import nn

SEEDS = range(5)
N_VALIDATION = 5000


class Measures(NamedTuple):
    persistence: float
    lower_bound: float
    shuffled: float  # The persistence once the weights are shuffled, which leaves only their distribution.
    spread: float  # Their standard deviation over the largest.
    accuracy: float


class Curves(NamedTuple):
    """An entry for each check of one training run."""

    persistence: list
    validation_loss: list
    accuracy: list


def measure(weights, accuracy, rng):
    result = nt.neural_persistence(weights)
    shuffled = [rng.permutation(W.ravel()).reshape(W.shape) for W in weights]
    return Measures(
        persistence=result.mean,
        lower_bound=result.normalized_bounds[:, 0].mean(),
        shuffled=nt.neural_persistence(shuffled).mean,
        spread=np.mean([W.std() for W in weights]) / result.scale,
        accuracy=accuracy,
    )


def measure_trained(layers, data, n_epochs, rate, seed):
    model = Classifier(layers, seed).fit(data, n_epochs, rate)
    return measure(model.weights(), model.accuracy(data), model.rng)


def print_groups(title, groups):
    print_header(title, "Normalised NP", "Lower bound", "Shuffled", "Std / largest", "Accuracy, %")
    for name, runs in groups.items():
        mean = Measures(*np.mean(runs, axis=0))
        deviation = np.std([run.persistence for run in runs])
        print_row(
            name,
            f"{mean.persistence:.3f} ± {deviation:.3f}",
            f"{mean.lower_bound:.3f}",
            f"{mean.shuffled:.3f}",
            f"{mean.spread:.3f}",
            "" if np.isnan(mean.accuracy) else f"{mean.accuracy:.1f}",
        )


def report(title, groups, ax):
    """`groups` holds the `Measures` of each seed, by the name of what was measured."""
    print_groups(title, groups)
    places = np.repeat(range(len(groups)), len(SEEDS))
    runs = list(itertools.chain.from_iterable(groups.values()))
    ax.plot(places, [run.persistence for run in runs], "C0o", alpha=0.6, label="NP")
    ax.plot(places + 0.15, [run.lower_bound for run in runs], "C1_", markersize=10, label="lower bound")
    ax.set_xticks(range(len(groups)), [name.replace(", ", "\n") for name in groups])
    ax.set(title=title, ylabel="normalised neural persistence")
    ax.legend()


def perceptrons(mnist, ax):
    rates = {"trained": 1e-3, "rate, too low": 1e-7, "rate, too high": 1.0}
    groups = {
        name: [measure_trained([nn.Dense(10)], mnist, 10, rate, seed) for seed in SEEDS]
        for name, rate in rates.items()
    }
    rng = np.random.default_rng(0)
    shape = (N_PIXELS + 1, 10)
    groups["Gaussian"] = [measure([rng.normal(size=shape)], np.nan, rng) for _ in SEEDS]
    groups["uniform"] = [measure([rng.uniform(-1, 1, shape)], np.nan, rng) for _ in SEEDS]
    report("(a) Perceptrons", groups, ax)


def regularisers(mnist, ax):
    blocks = {
        "plain": [nn.Dense(650, "relu")],
        "batch norm": [nn.Dense(650, "norm-relu")],
        "dropout": [nn.Dense(650, "relu"), nn.Dropout(0.5)],
    }
    groups = {
        name: [measure_trained([*block, *block, nn.Dense(10)], mnist, 10, 3e-4, seed) for seed in SEEDS]
        for name, block in blocks.items()
    }
    report("(b) 784-650-650-10", groups, ax)


def training_curves(fashion, seed):
    model = Classifier(nn.mlp([300, 100], 10), seed)
    monitor = nt.NeuralPersistenceMonitor()
    held_out, training = np.split(fashion.train, [N_VALIDATION])
    held_out_labels, training_labels = np.split(fashion.train_labels, [N_VALIDATION])
    curves = Curves([], [], [])
    for _ in model.train(training, training_labels, 40, 3e-4):
        monitor.update(model.weights())
        curves.persistence.append(monitor.history[-1])
        curves.validation_loss.append(model.loss(model.parameters, held_out, held_out_labels))
        curves.accuracy.append(model.accuracy(fashion))
    return curves


def stopping_check(rising_curve, burn_in, patience):
    """The check at which the paper's rule ends training. `burn_in` and `patience` count epochs."""
    rule = nt.NeuralPersistenceMonitor(patience * CHECKS_PER_EPOCH, burn_in * CHECKS_PER_EPOCH)
    for check, value in enumerate(rising_curve):
        if rule.observe(value):
            return check
    return len(rising_curve) - 1


def print_stops(runs):
    print_header("(c) Burn-in, patience", "Epochs, NP", "Epochs, loss", "Accuracy, NP", "Accuracy, loss")
    for burn_in, patience in itertools.product((0, 5), (1, 2, 5)):
        by_persistence = [stopping_check(run.persistence, burn_in, patience) for run in runs]
        by_loss = [stopping_check(np.negative(run.validation_loss), burn_in, patience) for run in runs]
        epochs = []
        accuracies = []
        for checks in (by_persistence, by_loss):
            epochs.append((np.mean(checks) + 1) / CHECKS_PER_EPOCH)
            accuracies.append(np.mean([run.accuracy[check] for run, check in zip(runs, checks, strict=True)]))
        print_row(f"{burn_in}, {patience}", *(f"{value:.1f}" for value in epochs + accuracies))


def early_stopping(fashion, ax):
    runs = [training_curves(fashion, seed) for seed in SEEDS]
    print_stops(runs)
    loss_ax = ax.twinx()
    for run in runs:
        epochs = np.arange(1, len(run.persistence) + 1) / CHECKS_PER_EPOCH
        ax.plot(epochs, run.persistence, "C0", linewidth=1)
        loss_ax.plot(epochs, run.validation_loss, "C1", linewidth=0.6)
    ax.set(title="(c) Fashion-MNIST, 784-300-100-10", xlabel="epoch")
    ax.set_ylabel("normalised neural persistence", color="C0")
    loss_ax.set_ylabel("validation loss", color="C1")


def run(runs):
    mnist = runs.dataset("mnist")
    fashion = runs.dataset("fashion-mnist")
    if mnist is None or fashion is None:
        return
    figure = Figure((14, 4), dpi=100, layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    perceptrons(mnist, left)
    regularisers(mnist, middle)
    early_stopping(fashion, right)
    runs.save(figure, "neural_persistence.png")
