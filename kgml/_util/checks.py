"""Refusing arguments of the wrong size or shape."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgml.messages import KgmlError


def require_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise KgmlError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed}.")


def require_jobs(jobs: int) -> None:
    if not isinstance(jobs, Integral) or not (jobs >= 1 or jobs == -1):
        raise KgmlError(f"The number of jobs must be at least 1, or -1 for all cores, not {jobs}.")


def require_integer(what: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise KgmlError(f"{what} must be a whole number of at least {least}, not {value!r}.")


def one_column(given: Any, what: str) -> NDArray[Any]:
    """A list, array, Series or one-column frame with no value missing, as an array of objects."""
    if not hasattr(given, "shape") and not isinstance(given, str):
        given = list(given if given is not None else ())
    array = np.asarray(given, object)
    if array.ndim == 0 or array.size != len(array):
        raise KgmlError(
            f"Give the {what} as a list or one column, not with the shape {array.shape}."
        )
    array = array.reshape(-1)
    if not all(isinstance(value, str) for value in array.tolist()):
        import pandas as pd

        if (missing := np.flatnonzero(pd.isna(array))).size:
            raise KgmlError(
                f"The {what} have no value at position {missing[0]}. Leave that row out."
            )
    return array
