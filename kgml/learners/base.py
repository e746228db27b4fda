"""What every learner is: a dataclass of options that turns a table into a predictor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from kgml._util.arrays import Floats, Ints
from kgml.features.table import Table
from kgml.messages import KgmlError, did_you_mean, learner_option
from kgml.messages import option as named
from kgml.models.numbers import Regressor
from kgml.models.predictors import Predictor

UNLABELLED = -1


@dataclass
class Learner(ABC):
    can_be_saved: ClassVar[bool] = True
    uses_unlabelled: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Predictor:
        """`labels` has a position in `label_names` for each row. A label may have no rows.

        Only a learner that `uses_unlabelled` is given rows marked UNLABELLED.
        """

    def fit_numbers(self, table: Table, values: Floats, scale: str) -> Regressor:
        """For a target that is a number: `values` has an amount on the scale for each row."""
        raise self.not_for_numbers()

    def not_for_numbers(self) -> KgmlError:
        return KgmlError(
            f"The learner {self.name} can't predict a number or a date. Use tree, forest or linear."
        )

    @property
    def learns_numbers(self) -> bool:
        return False

    def check(self) -> None:  # noqa: B027
        """Refuse bad options, before any work is done."""

    def require_room(self, entities: int) -> None:  # noqa: B027
        """Refuse to learn from too many entities, before their features are found."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def set_params(self, **options: Any) -> Self:
        known = self.get_params()
        for name, value in options.items():
            if name not in known:
                raise KgmlError(
                    f"The learner {self.name} has no option {name}.{did_you_mean(name, known)}"
                    f" Its options: {', '.join(known) or 'none'}."
                )
            setattr(self, name, value)
        return self

    def require_one_of(self, option: str, *choices: object) -> None:
        if getattr(self, option) not in choices:
            self._refuse(option, "one of " + ", ".join(map(str, choices)))

    def require_integer(self, option: str, least: int, optional: bool = True) -> None:
        value = getattr(self, option)
        if (value is not None or not optional) and not (
            isinstance(value, Integral) and int(value) >= least
        ):
            self._refuse(option, f"a whole number of at least {least}")

    def require_between(self, option: str, low: float, high: float, or_equal: bool = False) -> None:
        value = getattr(self, option)
        if not (
            isinstance(value, Real)
            and (low < float(value) < high or (or_equal and float(value) == low))
        ):
            start = f"a number {'of at least' if or_equal else 'above'} {low}"
            self._refuse(option, start + (f" and below {high}" if high < float("inf") else ""))

    def _refuse(self, option: str, wanted: str) -> None:
        raise KgmlError(
            "The option ",
            learner_option(option),
            f" must be {wanted}, not {getattr(self, option)!r}.",
        )


@dataclass
class NumberLearner(Learner):
    """One that learns numbers alone."""

    @property
    def learns_numbers(self) -> bool:
        return True

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Predictor:
        raise KgmlError(
            f"The learner {self.name} predicts numbers. Give ",
            named("kind", "number"),
            " or, for labels, use logistic.",
        )
