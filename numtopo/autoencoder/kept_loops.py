"""The loops that a fit found, in a form that holds none of the data's values."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class KeptLoop:
    """A significant loop of the training data, as an estimator's ``loops_`` lists it.

    It is like the result of ``find_loops``, but holds no landmarks, and so gives no phase for new rows.

    Attributes
    ----------
    rows : ndarray of int
        Rows of the training data, in order round the loop.
    p_value : float
        The chance that data with no loop would show one as persistent.
    birth, death : float
        The distances at which the loop closes and at which it is filled in.
    members, angles : ndarray
        The numbers of the rows that have a phase, and those phases.
    n_rows : int
        The number of rows that the fit was given.
    """

    rows: np.ndarray = field(repr=False)
    p_value: float
    birth: float
    death: float
    members: np.ndarray = field(repr=False)
    angles: np.ndarray = field(repr=False)
    n_rows: int = field(repr=False)

    @property
    def phase(self) -> np.ndarray:
        """For each row an angle in [0, 2π), or NaN if it has no part in the loop or was not trained on."""
        phase = np.full(self.n_rows, np.nan)
        phase[self.members] = self.angles
        return phase
