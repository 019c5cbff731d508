"""scikit-learn's conventions for a transformer, without importing scikit-learn."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from numtopo.validation import check_choice
from numtopo.validation.column_order import table_with_columns


class NotFittedError(ValueError, AttributeError):
    """The estimator was used before ``fit``."""


class Transformer:
    """A base for estimators that keep each argument of their constructor under its own name."""

    n_features_in_: int
    feature_names_in_: np.ndarray

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since no argument is an estimator.

        Returns
        -------
        dict
            Each argument's value, by its name.
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **arguments: Any) -> Self:
        """Change arguments for the next ``fit``.

        Parameters
        ----------
        **arguments
            Any of the constructor's.

        Returns
        -------
        self
        """
        for name, value in arguments.items():
            check_choice("A parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the type of what ``transform`` and ``fit_transform`` return.

        Parameters
        ----------
        transform : {"default", "pandas"} or None, default None
            An array, or a data frame. None changes nothing.

        Returns
        -------
        self
        """
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas"))
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = [f"{name}={text}" for name, text in shown.items() if text != repr(defaults[name].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float64", "float32"]),
            input_tags=InputTags(sparse=True, three_d_array=True),
        )

    def _remember_columns(self, n_features: int, names: Sequence[str] | None) -> None:
        self.n_features_in_ = n_features
        vars(self).pop("feature_names_in_", None)  # An earlier fit's.
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _as_output(self, array: np.ndarray, names: np.ndarray, like: Any) -> Any:
        """``array`` in the type that the user chose. A data frame takes its index from ``like``."""
        if self._output_type() != "pandas":
            return array
        import pandas as pd

        index = like.index if isinstance(like, pd.DataFrame) else None
        return pd.DataFrame(array, index, names)

    def _output_type(self) -> str:
        own_choice = getattr(self, "_sklearn_output_config", {}).get("transform")
        if own_choice is not None:
            return own_choice
        sklearn = sys.modules.get("sklearn")
        return sklearn.get_config()["transform_output"] if sklearn else "default"


def check_fitted(estimator: Transformer) -> None:
    """The error is scikit-learn's own wherever a program could be catching that."""
    if not hasattr(estimator, "n_features_in_"):
        error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
        raise error(f"This {type(estimator).__name__} is not fitted yet: call fit first.")


def matching_table(estimator: Transformer, X: Any) -> tuple[Any, list[str] | None]:
    """``X`` as a table with the columns that ``estimator`` was fitted on, in their order, and their names."""
    check_fitted(estimator)
    table, names = table_with_columns(X, list(getattr(estimator, "feature_names_in_", ())))
    if table.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return table, names
