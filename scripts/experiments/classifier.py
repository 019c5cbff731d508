"""A classifier of images of 784 pixels, from numtopo's layers and Adam."""

import numpy as np

from numtopo import nn

N_PIXELS = 784
BATCH_SIZE = 128
CHECKS_PER_EPOCH = 4


class Classifier:
    def __init__(self, layers, seed):
        self.rng = np.random.default_rng(seed)
        self.network = nn.Network("net", layers)
        initial = self.network.initialize(N_PIXELS, self.rng)
        self.parameters = nn.Parameters(initial.trainable, initial.statistics)

    def loss(self, parameters, x, labels, rng=None):
        return nn.cross_entropy(self.network(parameters, x, rng), labels)

    def train(self, X, labels, n_epochs, rate):
        """Yields at each check."""
        adam = nn.Adam(self.parameters)
        n_batches = len(X) // BATCH_SIZE
        for _ in range(n_epochs):
            batches = self.rng.permutation(len(X))[: n_batches * BATCH_SIZE].reshape(n_batches, -1)
            for part in np.array_split(batches, CHECKS_PER_EPOCH):
                for batch in part:
                    self.parameters.differentiate(self.loss, X[batch], labels[batch], self.rng)
                    adam.step(rate)
                yield

    def fit(self, data, n_epochs, rate):
        for _ in self.train(data.train, data.train_labels, n_epochs, rate):
            pass
        return self

    def accuracy(self, data):
        """On the test rows, in percent."""
        predicted = self.network(self.parameters, data.test).argmax(axis=1)
        return 100 * np.mean(predicted == data.test_labels)

    def weights(self):
        """The matrices with their biases as one more input, as in the paper."""
        arrays = self.parameters.arrays()
        prefixes = [name.removesuffix("weight") for name in arrays if name.endswith("weight")]
        return [np.vstack([arrays[prefix + "weight"], arrays[prefix + "affine"][0]]) for prefix in prefixes]
