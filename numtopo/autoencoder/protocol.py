"""scikit-learn's conventions for a transformer, without importing scikit-learn."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from numtopo.validation import as_table, check_choice, column_names, some


class NotFittedError(ValueError, AttributeError):
    """The estimator was used before ``fit``."""


class Transformer:
    n_features_in_: int
    feature_names_in_: np.ndarray

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **arguments: Any) -> Self:
        for name, value in arguments.items():
            check_choice("A parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """With ``transform="pandas"``, embeddings come as data frames."""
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

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
            raise error(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _remember_columns(self, n_features: int, names: Sequence[str] | None) -> None:
        self.n_features_in_ = n_features
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def matching_table(self, X: Any) -> tuple[Any, list[str] | None]:
        """``X`` as a table with the fitted columns in their order, and their names."""
        self._check_fitted()
        given, fitted = column_names(X), list(getattr(self, "feature_names_in_", ()))
        if given and not fitted and set(given) == set(numbers := [str(j) for j in range(len(given))]):
            fitted = numbers
        reordered = given and fitted and given != fitted
        if given and reordered:
            check_same_columns(given, fitted)
        table = as_table(X)
        if given and reordered:
            places = {name: place for place, name in enumerate(given)}
            table, given = table[:, [places[name] for name in fitted]], fitted
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table, given

    def _as_output(self, array: np.ndarray, names: np.ndarray, like: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        default = sklearn.get_config()["transform_output"] if sklearn else "default"
        if getattr(self, "_sklearn_output_config", {}).get("transform", default) != "pandas":
            return array
        import pandas as pd

        return pd.DataFrame(array, like.index if isinstance(like, pd.DataFrame) else None, names)


def check_same_columns(given: Sequence[str], fitted: Sequence[str]) -> None:
    """Columns may come in any order, as long as their names tell them apart."""
    differences = {"missing": set(fitted) - set(given), "not seen in fit": set(given) - set(fitted)}
    found = [f"{kind}: {some(sorted(names))}" for kind, names in differences.items() if names]
    if found or not len(given) == len(fitted) == len(set(given)):
        reason = "; ".join(found) or "some names repeat, so their order cannot change"
        raise ValueError(f"The columns differ from those that the model was fitted on ({reason}).")
