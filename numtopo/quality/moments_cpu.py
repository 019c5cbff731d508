"""First and second moments of the same rows of two distance matrices."""

from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, lane_sum, load, narrow, where

N_SUMS = 6
X, Z, XX, ZZ, XZ, SQUARED_ERRORS = range(N_SUMS)


@helper
def _moments_task(
    i: int, data: ndarray, latent: ndarray, units: ndarray, scales: ndarray, centres: ndarray, out: ndarray
) -> None:
    zero = narrow(out, 0)
    past_the_end = narrow(out, -1)
    sum_x = sum_z = sum_xx = sum_zz = sum_xz = sum_errors = zero
    n = data.shape[1]
    for j in range(0, n, len(zero)):
        in_data = load(zero, data, (i, j), n - j)
        in_latent = load(zero, latent, (i, j), n - j)
        error = in_data * units[0] - in_latent * units[1]
        is_present = load(past_the_end, data, (i, j), n - j) >= 0
        x = where(is_present, in_data * scales[0] - centres[0], zero)
        z = where(is_present, in_latent * scales[1] - centres[1], zero)
        sum_x = sum_x + x
        sum_z = sum_z + z
        sum_xx = fma(x, x, sum_xx)
        sum_zz = fma(z, z, sum_zz)
        sum_xz = fma(x, z, sum_xz)
        sum_errors = fma(error, error, sum_errors)
    out[i, X] = lane_sum(sum_x)
    out[i, Z] = lane_sum(sum_z)
    out[i, XX] = lane_sum(sum_xx)
    out[i, ZZ] = lane_sum(sum_zz)
    out[i, XZ] = lane_sum(sum_xz)
    out[i, SQUARED_ERRORS] = lane_sum(sum_errors)


@kernel
def sum_moments(
    data: ndarray, latent: ndarray, units: ndarray, scales: ndarray, centres: ndarray, out: ndarray
) -> None:
    """Each row's sums of x, z, x², z² and xz, and of the squared errors.

    Parameters
    ----------
    data, latent : (n_rows, n)
        The same rows of the two distance matrices.
    units : (2,)
        What each matrix is multiplied by before the two are subtracted, for the errors.
    scales, centres : (2,)
        x is ``data * scales[0] - centres[0]``, and z the like for ``latent``.
    out : (n_rows, N_SUMS), out
        The sums, in the columns that this module names.
    """
    parallel_for(_moments_task, len(data), (data, latent, units, scales, centres, out), True)
