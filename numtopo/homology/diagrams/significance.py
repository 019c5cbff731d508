"""How likely noise is to make a loop as persistent as a given one.

Bobrowski and Skraba (2023) found that log log(death / birth) of the loops in noise follows a left-skewed
Gumbel law, whatever the distribution. That is to say that a loop's *lifetime*, log(death / birth), is
exponential, with a mean that falls as the dimension grows.

Real data mixes dimensions: clusters may lie in a plane, and a rounded column cuts a cloud into sheets, whose
own holes are far longer-lived than those between them. So each bar is judged by the bars at its own scale,
and by the longest-lived kind among them.
"""

import math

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
_PATIENCE = 50  # After this many bars in a row with a p-value of 1, all shorter ones get that too.


def loop_p_values(bars: np.ndarray, threshold: float = np.inf, of_curves: bool = False) -> np.ndarray:
    """For each bar (birth, death) of dimension 1, the chance that noise has one as persistent at its scale.

    The values are corrected for the number of bars (Bonferroni). A bar that outlasts the ``threshold`` counts as
    ending there. One with no lifetime, since it never ends or is born at zero, gets NaN. ``of_curves`` says that
    the long bars are known to be thin curves, so that they are not taken for the holes of a sheet.
    """
    births = bars[:, 0]
    deaths = np.minimum(bars[:, 1], threshold)
    is_measured = (births > 0) & (deaths < np.inf)
    lifetimes = np.log(deaths[is_measured]) - np.log(births[is_measured])
    p_values = np.full(len(bars), np.nan)
    p_values[is_measured] = _p_values(births[is_measured], lifetimes, of_curves)
    return p_values


def _p_values(births: np.ndarray, lifetimes: np.ndarray, of_curves: bool) -> np.ndarray:
    p_values = np.ones(len(births))
    n_hopeless = 0
    for bar in np.argsort(-lifetimes, kind="stable"):
        birth = births[bar]
        is_shorter = lifetimes < lifetimes[bar]
        is_rival = births >= _EARLIER_FROM * birth
        mean = _plain_mean(lifetimes[is_shorter & (births >= _LATER_FROM * birth)])
        if not of_curves:
            is_earlier = is_rival & (births <= _EARLIER_TO * birth)
            mean = max(mean, _weighted_mean(lifetimes[is_shorter & is_earlier]))
        p_values[bar] = min(1, np.count_nonzero(is_rival) * _tail(lifetimes[bar], mean))
        n_hopeless = n_hopeless + 1 if p_values[bar] == 1 else 0
        if n_hopeless == _PATIENCE:
            break
    return p_values


def _tail(lifetime: float, mean: float) -> float:
    """The chance that one bar of noise with this ``mean`` lasts as long.

    Far out the exponential law is too generous: a hole must be empty, so in the plane the ratio of death to
    birth itself has an exponential tail.
    """
    planar_exponent = math.expm1(min(lifetime, _LONGEST)) / _PLANAR_EXCESS
    return math.exp(-min(max(lifetime / mean, planar_exponent), _SMALLEST_EXPONENT))


def _plain_mean(lifetimes: np.ndarray) -> float:
    """The mean of the lifetimes that are not far above that mean, drawn towards the plane's."""
    mean = _PLANAR_MEAN
    for _ in range(_ROUNDS):
        noise = lifetimes[lifetimes < _SIGNAL * mean]
        total = noise.sum() / _KEPT_MEAN + _PRIOR_BARS * _PLANAR_MEAN
        mean = min(_PLANAR_MEAN, total / (len(noise) + _PRIOR_BARS))
    return mean


def _weighted_mean(lifetimes: np.ndarray) -> float:
    """The same mean from the lifetimes weighted by themselves, which a mass of very short bars hardly moves."""
    mean = _PLANAR_MEAN
    for _ in range(_ROUNDS):
        noise = lifetimes[lifetimes < _SIGNAL * mean]
        total = np.square(noise).sum() / 2 / _KEPT_WEIGHTED_MEAN + _PRIOR_BARS * _PLANAR_MEAN**2
        mean = min(_PLANAR_MEAN, total / (noise.sum() + _PRIOR_BARS * _PLANAR_MEAN))
    return mean
