"""How likely noise is to make a loop as persistent as a given one.

Bobrowski and Skraba (2023) found that log log(death / birth) of the loops in noise follows a left-skewed
Gumbel law, whatever the distribution. That is to say that a loop's *lifetime*, log(death / birth), is
exponential, with a mean that falls as the dimension grows.

Real data mixes dimensions: clusters may lie in a plane, and a rounded column cuts a cloud into sheets, whose
own holes are far longer-lived than those between them. So each bar is judged by the bars at its own scale,
and by the longest-lived kind among them.
"""

import math
from collections.abc import Iterator

import numpy as np

USUAL_LEVEL = 0.05

_PLANAR_MEAN = 0.25  # The mean lifetime for points in the plane, which no higher dimension exceeds.
_PLANAR_EXCESS = 0.35  # In simulated planar noise, death / birth − 1 stays below an exponential of this mean.
_PRIOR_BARS = 3  # As how many bars the plane's mean counts. It decides where a diagram has few.

# Births, as multiples of a bar's own.
_LATER_FROM = 0.8
_EARLIER_FROM = 0.5
_EARLIER_TO = 1.1

_SIGNAL = 4  # A lifetime of this many means is taken for another real loop, not for noise.
# What that cut leaves of an exponential's mean, and of its mean square over twice its mean.
_KEPT_MEAN = 1 - _SIGNAL / math.expm1(_SIGNAL)
_KEPT_WEIGHTED_MEAN = 1 - _SIGNAL**2 / 2 / (math.expm1(_SIGNAL) - _SIGNAL)
_ROUNDS = 8

_LONGEST = 2.3  # A ratio of 10. Beyond it a lifetime gains only by the slower law, so as to claim less.
_SMALLEST_EXPONENT = 700  # So that no p-value is rounded to zero.
_PATIENCE = 50  # After this many hopeless bars in a row, all shorter ones are taken for hopeless too.


def loop_p_values(bars: np.ndarray, threshold: float = np.inf) -> np.ndarray:
    """For each bar (birth, death) of dimension 1, the chance that noise has one as persistent at its scale.

    The values are corrected for the number of bars (Bonferroni). A bar that outlasts the ``threshold`` counts as
    ending there. One with no lifetime, since it never ends or is born at zero, gets NaN.
    """
    births = bars[:, 0]
    deaths = np.minimum(bars[:, 1], threshold)
    measured = np.flatnonzero((births > 0) & (deaths < np.inf))
    noise = NoiseLaw(births[measured], deaths[measured])
    p_values = np.full(len(bars), np.nan)
    p_values[measured] = 1
    for bar, _ in noise.hopeful_bars():
        p_values[measured[bar]] = min(1, noise.n_rivals(bar) * noise.chance(bar))
    return p_values


class NoiseLaw:
    """What a diagram's bars say of its noise. Where a method takes ``among``, only the bars it marks count."""

    def __init__(self, births: np.ndarray, deaths: np.ndarray) -> None:
        self._births = births
        self._lifetimes = np.log(deaths) - np.log(births)
        self._shortest_first = np.argsort(self._lifetimes, kind="stable")

    def hopeful_bars(self) -> Iterator[tuple[int, float]]:
        """The bars that might get a p-value below 1, longest first, with their ``curve_chance``."""
        n_hopeless = 0
        for rank, bar in enumerate(self._shortest_first[::-1].tolist(), 1):
            chance = self.curve_chance(bar)
            if chance * self.n_rivals(bar) < max(1, USUAL_LEVEL * rank):
                n_hopeless = 0
                yield bar, chance
            elif (n_hopeless := n_hopeless + 1) == _PATIENCE:
                return

    def n_rivals(self, bar: int, among: np.ndarray | bool = True) -> int:
        """How many bars, with this one, could have stood out in its place."""
        return int(np.count_nonzero(among & (self._births >= _EARLIER_FROM * self._births[bar])))

    def chance(self, bar: int, among: np.ndarray | bool = True) -> float:
        """The chance that one bar of noise lasts as long as this one."""
        earlier = self._shorter(bar, among, _EARLIER_FROM, _EARLIER_TO)
        return max(self.curve_chance(bar, among), _tail(self._lifetimes[bar], _weighted_mean(earlier)))

    def curve_chance(self, bar: int, among: np.ndarray | bool = True) -> float:
        """The same where the long bars are known to be thin curves, and so are not the holes of a sheet."""
        later = self._shorter(bar, among, _LATER_FROM, math.inf)
        return _tail(self._lifetimes[bar], _plain_mean(later))

    def _shorter(self, bar: int, among: np.ndarray | bool, first: float, last: float) -> np.ndarray:
        """The ascending lifetimes of the shorter bars born from ``first`` to ``last`` times this one's birth."""
        birth = float(self._births[bar])
        is_peer = among & (self._births >= first * birth) & (self._births <= last * birth)
        is_peer &= self._lifetimes < self._lifetimes[bar]
        return self._lifetimes[self._shortest_first[is_peer[self._shortest_first]]]


def _tail(lifetime: float, mean: float) -> float:
    """The chance that one bar of noise with this ``mean`` lasts as long.

    Far out the exponential law is too generous: a hole must be empty, so in the plane the ratio of death to
    birth itself has an exponential tail.
    """
    planar_exponent = math.expm1(min(lifetime, _LONGEST)) / _PLANAR_EXCESS
    return math.exp(-min(max(lifetime / mean, planar_exponent), _SMALLEST_EXPONENT))


def _plain_mean(lifetimes: np.ndarray) -> float:
    """The mean of the ascending lifetimes that are not far above that mean, drawn towards the plane's."""
    mean = _PLANAR_MEAN
    for _ in range(_ROUNDS):
        noise = lifetimes[: lifetimes.searchsorted(_SIGNAL * mean)]
        total = noise.sum() / _KEPT_MEAN + _PRIOR_BARS * _PLANAR_MEAN
        mean = min(_PLANAR_MEAN, total / (len(noise) + _PRIOR_BARS))
        if lifetimes.searchsorted(_SIGNAL * mean) == len(noise):
            break
    return mean


def _weighted_mean(lifetimes: np.ndarray) -> float:
    """The same mean from the lifetimes weighted by themselves, which a mass of very short bars hardly moves."""
    mean = _PLANAR_MEAN
    for _ in range(_ROUNDS):
        noise = lifetimes[: lifetimes.searchsorted(_SIGNAL * mean)]
        total = np.square(noise).sum() / 2 / _KEPT_WEIGHTED_MEAN + _PRIOR_BARS * _PLANAR_MEAN**2
        mean = min(_PLANAR_MEAN, total / (noise.sum() + _PRIOR_BARS * _PLANAR_MEAN))
        if lifetimes.searchsorted(_SIGNAL * mean) == len(noise):
            break
    return mean
