"""The result of ``rips_persistence``."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.metrics import METRICS, PRECOMPUTED
from numtopo.homology.diagrams.bars import count_alive
from numtopo.homology.diagrams.significance import loop_p_values
from numtopo.homology.rips.complex_cpu import NONE
from numtopo.homology.rips.origin import Origin
from numtopo.validation import check_choice, check_integer


@dataclass(frozen=True, repr=False)
class RipsPersistence:
    """Persistent homology with coefficients in Z/2, with an entry for each dimension.

    Attributes
    ----------
    diagrams : list of ndarray
        Arrays of shape (k, 2) with a (birth, death) for each bar of positive length. A bar that
        outlasts the threshold dies at infinity.
    pairs : list of ndarray
        Arrays of shape (k, 4) with the two vertices of each bar's birth edge and the two of its death
        edge, as rows of ``X``, and −1 for an edge that does not exist. In dimension 0 the birth is the first
        vertex, twice, of the component that ends.
    threshold : float
        The scale up to which the filtration goes.
    error_bound : float
        In each dimension, the bottleneck distance to the diagram of all rows is at most this. It is 0 without
        landmarks. With them it is infinite if a threshold may have cut a bar short.
    landmarks : ndarray of int or None
        The rows of ``X`` that were used, in ascending order, if ``landmarks`` was given.
    metric : str
        The ``metric`` that was passed.
    origin : object
        What ``cycle`` works from: a copy of the rows or of the shortest edges, whichever is smaller.
    """

    diagrams: list[np.ndarray]
    pairs: list[np.ndarray]
    threshold: float
    error_bound: float = 0.0
    landmarks: np.ndarray | None = None
    metric: str = PRECOMPUTED
    origin: Origin | None = None

    def betti(self, scale: ArrayLike) -> np.ndarray:
        """The number of bars that are alive at a scale, in each dimension.

        Parameters
        ----------
        scale : float or array_like
            At most the threshold. An array of scales gives the Betti curves.

        Returns
        -------
        ndarray of int
            An entry for each dimension, which for an array of scales is a row.

        Examples
        --------
        >>> import numtopo as nt
        >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
        >>> nt.rips_persistence(square).betti(1.2).tolist()
        [1, 1]
        """
        if not np.all(np.less_equal(scale, self.threshold)):
            raise ValueError(
                f"Betti numbers are known only for scales up to the threshold, {self.threshold}."
            )
        return np.array([count_alive(bars, scale) for bars in self.diagrams])

    def p_values(self) -> np.ndarray:
        """For each loop, the chance that data with no loop has one as persistent, judged by the diagram alone.

        ``find_loops`` applies the same test, and also sees through outliers and noise in many dimensions.

        Returns
        -------
        ndarray of float
            An entry for each bar of ``diagrams[1]``. It is NaN for one that is born at 0 or never ends.

        Examples
        --------
        >>> import numtopo as nt
        >>> ph = nt.rips_persistence(nt.datasets.torus(1000, random_state=0)[0])
        >>> bool(ph.p_values()[ph.longest(1)[0]] < 0.05)
        True
        """
        is_squared = self.metric in METRICS and METRICS[self.metric].euclidean_power == 2
        exponent = 0.5 if is_squared else 1
        return loop_p_values(self._diagram(1) ** exponent, self.threshold**exponent)

    def longest(self, dim: int, count: int | None = None) -> np.ndarray:
        """The numbers of the longest bars of ``diagrams[dim]``, longest first.

        Parameters
        ----------
        dim : int
            The dimension.
        count : int, optional
            At most so many. By default, all.

        Returns
        -------
        ndarray of int
            Rows of ``diagrams[dim]``. Infinite bars come first, and equally long ones keep their order.

        Examples
        --------
        >>> import numtopo as nt
        >>> ph = nt.rips_persistence([[0], [1], [5]])
        >>> ph.diagrams[0][ph.longest(0, 2)].tolist()
        [[0.0, inf], [0.0, 4.0]]
        """
        births, deaths = self._diagram(dim).T
        if count is not None:
            check_integer("count", count, 0)
        return np.argsort(births - deaths, kind="stable")[:count]

    def cycle(self, dim: int, bar: int) -> np.ndarray:
        """A short cycle over Z/2 that exists at a bar's birth and first bounds at its death.

        Each call builds the filtration again as far as the bar needs it, so it can take as long as
        ``rips_persistence`` did. Later changes to ``X`` do not affect it.

        Parameters
        ----------
        dim : int
            The dimension.
        bar : int
            A row of ``diagrams[dim]``, such as ``longest`` gives.

        Returns
        -------
        ndarray of int, of shape (k, dim + 1)
            Simplices, as rows of ``X``. In dimension 0 they are two points that the death first connects, or one
            if there is no death. In dimension 1 they are edges in walking order, so that the first column lists
            the points round the loop. A loop that dies by merging with an older one may need further closed
            paths, which follow the first. In dimension 2 they are the triangles of a closed surface.

        Examples
        --------
        >>> import numtopo as nt
        >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
        >>> nt.rips_persistence(square).cycle(1, 0).tolist()
        [[2, 3], [3, 0], [0, 1], [1, 2]]
        """
        n_bars = len(self._diagram(dim))
        if check_integer("bar", bar, 0) >= n_bars:
            raise ValueError(f"There is no bar {bar} in dimension {dim}, which has {n_bars}, counted from 0.")
        if dim == 0:
            vertex, _, u, v = self.pairs[0][bar]
            return np.array([[vertex]] if u == NONE else [[u], [v]])
        assert self.origin is not None  # Only a result with max_dim=0 has none.
        simplices = self.origin.cycle(dim, bar)
        return simplices if self.landmarks is None else self.landmarks[simplices]

    def _diagram(self, dim: int) -> np.ndarray:
        check_choice("dim", dim, range(len(self.diagrams)))
        return self.diagrams[dim]

    def __repr__(self) -> str:
        described = f"bars={list(map(len, self.diagrams))}, threshold={self.threshold}"
        if self.landmarks is not None:
            described += f", landmarks={len(self.landmarks)}, error_bound={self.error_bound:.3g}"
        return f"RipsPersistence({described})"
