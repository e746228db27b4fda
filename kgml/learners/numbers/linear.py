"""scikit-learn's linear regression, on the numbers that paths reach and on yes-or-no features."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, hstack

from kgml._util.arrays import Floats, Ints, Matrix
from kgml.conditions import ANY_NUMBER
from kgml.features.table import Cut, Medians, Table
from kgml.learners.base import NumberLearner
from kgml.learners.numbers.axis import floor_for, interval_of
from kgml.models.numbers import COVERAGE, Linear, Slope, on_axis

_ROWS_A_TERM = 20  # with so many, every term is taken
_MIN_OWN = 0.01  # of a term's variance that the others leave, for it to be taken unproven
_MIN_ROWS = 10  # that have a number, for it to get a slope
_MIN_CARRIERS = 5  # rows on which the gain of a condition rests, in effect
_REACH = 2  # times the error that four rows in five stay within, past which one is an outlier
_ROUNDS = 10
_FENCE = 1.0  # times the span of the middle 90%, beyond which a value is drawn in for fitting


@dataclass
class LinearRegression(NumberLearner):
    """Least squares, for a target that is a number. A skewed one is fitted by its log, if that does
    better. Among many features, only those are taken that fit better than the best would by chance.

    Args:
        max_conditions: The most terms.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml, pandas
        >>> table = pandas.DataFrame({"a": range(60), "b": [0, 1, 5] * 20}).eval("y = a + 9 * b")
        >>> model = kgml.learn(table, kgml.make_task(table, target="y"), kgml.LinearRegression())
        >>> kgml.predict(model, table).values[:2].tolist()
        [0.0, 10.0]
    """

    max_conditions: int = 40

    @property
    def name(self) -> str:
        return "linear"

    def check(self) -> None:
        self.require_integer("max_conditions", least=1, optional=False)

    def fit_numbers(self, table: Table, values: Floats, scale: str) -> Linear:
        from threadpoolctl import threadpool_limits

        self.check()
        medians = table.offered_medians()
        sizes = np.bincount(medians.entries.indices, minlength=len(medians.medians))
        medians = medians.keeping((sizes >= min(_MIN_ROWS, len(table))).tolist())
        own = [table.columns.cut_of(median.reached) for median in medians.medians]
        cuts = own + [cut for cut in table.binned() if not _is_threshold(table, cut)]
        with threadpool_limits(1):  # or sums would depend on the number of threads
            floors = sorted({0.0, floor_for(values, scale)})
            fits = [self._fit(table, cuts, medians, values, floor) for floor in floors]
        return min(fits, key=lambda fit: fit[1])[0]

    def _fit(
        self, table: Table, cuts: list[Cut], medians: Medians, values: Floats, floor: float
    ) -> tuple[Linear, float]:
        """Also the error with each row left out in turn."""
        from sklearn.linear_model import LinearRegression as LeastSquares

        slopes, centred = _centred(medians, logs=floor > 0)
        terms = csc_array(hstack([centred, table.passing(cuts)], format="csc", dtype=float))
        true = on_axis(values, floor)
        low, high = np.quantile(true, [0.05, 0.95])
        reach = _FENCE * (high - low) or np.inf
        drawn_in = np.clip(true, low - reach, high + reach)
        chosen, basis, drawn_in = _forwards(terms, drawn_in, len(slopes), self.max_conditions)
        weights, intercept, matrix = np.zeros(0), drawn_in.mean(), terms[:, chosen].toarray()
        if len(chosen):
            spread = matrix.std(axis=0)
            fitted = LeastSquares().fit(matrix / spread, drawn_in)
            weights, intercept = fitted.coef_ / spread, fitted.intercept_
        leverage = np.minimum((basis**2).sum(axis=1), 0.99)
        errors = true - drawn_in + (drawn_in - matrix @ weights - intercept) / (1 - leverage)
        middle, below, above = interval_of(errors)
        shift = middle if floor or (true != drawn_in).any() else 0.0
        terms_at = dict(zip(chosen.tolist(), weights.tolist(), strict=True))
        taken = [slopes[i]._replace(weight=w) for i, w in terms_at.items() if i < len(slopes)]
        points = {slope.median.reached: 0.0 for slope in taken}
        asked = {
            table.columns.condition(cuts[i - len(slopes)]): weight
            for i, weight in terms_at.items()
            if i >= len(slopes)
        }
        linear = Linear(
            tuple(found := {**points, **asked}),
            np.array(list(found.values()), float).reshape(-1, 1),
            np.array([intercept + shift]),
            slopes=tuple(taken),
            errors=(min(below - shift, 0.0), max(above - shift, 0.0)),
            floor=floor,
        )
        left_out = true - errors + shift
        answers = np.exp(np.minimum(left_out, true.max() + 10)) if floor else left_out
        return linear, float(np.abs(values - answers).sum())


def _is_threshold(table: Table, cut: Cut) -> bool:
    """On a number that has a slope instead."""
    columns = table.columns
    is_plain = columns.is_number[cut.column] and not columns.is_pair[cut.column]
    return bool(is_plain or cut.threshold == ANY_NUMBER)


def _centred(medians: Medians, logs: bool) -> tuple[list[Slope], Matrix]:
    """Each number less its mean, so that 0 can stand for none. With `logs`, skewed ones' logs."""
    columns, slopes = csc_array(medians.entries, copy=True), list[Slope]()
    for median, own in zip(
        medians.medians, np.split(columns.data, columns.indptr[1:-1]), strict=False
    ):
        floor = floor_for(own, median.scale) if logs else 0.0
        own[:] = on_axis(own, floor)
        slopes.append(Slope(median, 0.0, float(own.mean()), floor))
        own -= own.mean()
    return slopes, columns.tocsr()


def _forwards(
    terms: "csc_array[np.float64]", values: Floats, slopes: int, most: int
) -> tuple[Ints, Floats, Floats]:
    """Terms, each the one that adds most to those before; an orthonormal basis of them; and
    the values to fit, of which outliers are drawn in if there are many terms to choose from.

    The first terms are the slopes, and the next say whether a row has each one's number. That goes
    with its slope, since a missing number stands at the mean.
    """
    rows, chosen, tamed = len(values), list[int](), values
    basis = np.full((rows, 1), rows**-0.5)
    whole: Floats = np.asarray(terms.multiply(terms).sum(axis=0)).ravel()
    unspanned, left = whole - (terms.T @ basis[:, 0]) ** 2, values - values.mean()
    varied, total = int(np.count_nonzero(unspanned > 1e-9 * whole)), left @ left
    is_narrow, alone = varied <= min(rows / _ROWS_A_TERM, most), unspanned.copy()
    needed = 2 * np.log(max(varied, 1)) + 4
    while len(chosen) < min(most, rows - 2) and (error := left @ left) > 1e-20 * total:
        is_new = unspanned > 1e-9 * whole
        gains = np.where(is_new, (terms.T @ left) ** 2 / np.where(is_new, unspanned, 1), 0) / error
        # Least squares would give each outlier a condition of its own, and then trust its errors.
        squares = terms.T @ left**2
        squares = np.where(2 * whole <= rows, squares, error - squares)  # of the smaller side
        is_carried = (terms.T @ left) ** 2 >= _MIN_CARRIERS * squares
        is_carried[:slopes] = True
        # Near copies get great weights that cancel, until an entity lacks one of the numbers.
        is_free = is_narrow & (unspanned > _MIN_OWN * alone)
        gains *= is_free | is_carried
        if chosen and chosen[-1] < slopes and is_new[chosen[-1] + slopes]:
            gains[chosen[-1] + slopes] = 2
        gains *= is_free | (gains > -np.expm1(-needed / (rows - len(chosen) - 1)))
        if not gains.any():
            break
        chosen.append(int(np.argmax(gains >= gains.max() * (1 - 1e-9))))
        new = terms[:, chosen[-1:]].toarray()[:, 0]
        new -= basis @ (basis.T @ new)
        new /= np.linalg.norm(new)
        basis, left = np.column_stack([basis, new]), left - new * (new @ left)
        unspanned -= (terms.T @ new) ** 2
        if not is_narrow:
            tamed = _near_fit(values, basis)
            left = tamed - basis @ (basis.T @ tamed)
    return np.array(chosen, np.int64), basis, tamed


def _near_fit(values: Floats, basis: Floats) -> Floats:
    """With outliers drawn in towards the fit, as Huber does, so that they hide no term."""
    tamed = values
    for _ in range(_ROUNDS):
        fit = basis @ (basis.T @ tamed)
        reach = _REACH * np.quantile(np.abs(values - fit), COVERAGE) or np.inf
        tamed = np.clip(values, fit - reach, fit + reach)
    return tamed
