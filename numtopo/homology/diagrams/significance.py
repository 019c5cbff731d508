"""How likely noise is to make a loop as persistent as a given one.

Bobrowski and Skraba (2023) found that log log(death / birth) of the loops in noise follows a left-skewed
Gumbel law, whatever the distribution. That is to say that a loop's *lifetime*, log(death / birth), is
exponential, with a mean that falls as the dimension grows. Here that mean is estimated for each bar from the
others at its scale, since clusters that lie in a plane have the plane's noise whatever the noise within them.
"""

import math

import numpy as np

USUAL_LEVEL = 0.05

_PLANAR_MEAN = 0.25  # The mean lifetime for points in the plane, which no higher dimension exceeds.
_PLANAR_EXCESS = 0.35  # In simulated planar noise, death / birth − 1 stays below an exponential of this mean.
_LONGEST = 2.3  # A ratio of 10. Beyond it a lifetime gains only by the slower law, so as to claim less.
_SMALLEST_EXPONENT = 700  # So that no p-value is rounded to zero.
_PRIOR_BARS = 3  # As how many bars that mean counts. It decides where a diagram has few.
_SAME_SCALE = 0.8  # Bars born at this share of a bar's birth, or later, tell its noise.
_RIVAL_SCALE = 0.5  # Those born from this share on could have been in its place.
_SIGNAL = 4  # A lifetime of this many means is taken for another real loop, not for noise.
_KEPT_SHARE = 1 - _SIGNAL / math.expm1(_SIGNAL)  # An exponential's mean below that cut, over its whole mean.
_ROUNDS = 6
_PATIENCE = 50  # After this many bars in a row with a p-value of 1, all shorter ones get that too.


def loop_p_values(bars: np.ndarray, threshold: float = np.inf) -> np.ndarray:
    """For each bar (birth, death) of dimension 1, the chance that noise has one as persistent at its scale.

    The values are corrected for the number of bars (Bonferroni). A bar that outlasts the ``threshold`` counts as
    ending there. One with no lifetime, since it never ends or is born at zero, gets NaN.
    """
    births = bars[:, 0]
    deaths = np.minimum(bars[:, 1], threshold)
    is_measured = (births > 0) & (deaths < np.inf)
    p_values = np.full(len(bars), np.nan)
    p_values[is_measured] = _p_values(births[is_measured], deaths[is_measured])
    return p_values


def _p_values(births: np.ndarray, deaths: np.ndarray) -> np.ndarray:
    lifetimes = np.log(deaths) - np.log(births)
    p_values = np.ones(len(births))
    n_hopeless = 0
    for bar in np.argsort(-lifetimes, kind="stable"):
        is_peer = (births >= _SAME_SCALE * births[bar]) & (lifetimes < lifetimes[bar])
        n_rivals = np.count_nonzero(births >= _RIVAL_SCALE * births[bar])
        p_values[bar] = min(1, n_rivals * _tail(lifetimes[bar], _mean_of_noise(lifetimes[is_peer])))
        n_hopeless = n_hopeless + 1 if p_values[bar] == 1 else 0
        if n_hopeless == _PATIENCE:
            break
    return p_values


def _tail(lifetime: float, mean: float) -> float:
    """The chance that one bar of noise with this ``mean`` lasts as long.

    Far out the exponential law is too generous: a hole must be empty, so in the plane the ratio of death to
    birth itself has an exponential tail. A mean above the plane's says that the distances are a power of a
    metric, and that power is undone first.
    """
    planar_lifetime = lifetime * min(1, _PLANAR_MEAN / mean)
    planar_exponent = math.expm1(min(planar_lifetime, _LONGEST)) / _PLANAR_EXCESS
    return math.exp(-min(max(lifetime / mean, planar_exponent), _SMALLEST_EXPONENT))


def _mean_of_noise(lifetimes: np.ndarray) -> float:
    """The mean of the lifetimes that are not far above that mean, drawn towards the plane's."""
    mean = _PLANAR_MEAN
    for _ in range(_ROUNDS):
        noise = lifetimes[lifetimes < _SIGNAL * mean]
        mean = (noise.sum() / _KEPT_SHARE + _PRIOR_BARS * _PLANAR_MEAN) / (len(noise) + _PRIOR_BARS)
    return mean
