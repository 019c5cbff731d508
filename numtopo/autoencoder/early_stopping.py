"""Stopping when the loss on held-out rows has not fallen for a while."""

from collections.abc import Sequence

import numpy as np

from numtopo.autoencoder.model import Autoencoder


class EarlyStopping:
    """Keeps a copy of the ``model``'s arrays from its best epoch in ``best``."""

    def __init__(self, model: Autoencoder, patience: int) -> None:
        self.model = model
        self.patience = patience
        self.best = model.copy_state()

    def is_due(self, validation_losses: Sequence[float]) -> bool:
        """Take note of the latest epoch, and say whether the best one lies too far back."""
        losses = np.nan_to_num(validation_losses, nan=np.inf)
        epochs_since_best = len(losses) - 1 - int(losses.argmin())
        if epochs_since_best == 0:
            self.best = self.model.copy_state()
        return epochs_since_best >= self.patience

    def restore_best(self) -> None:
        self.model.set_state(self.best)
