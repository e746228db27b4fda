"""From a feature table to a cluster for each row."""

import warnings
from numbers import Integral

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import Bools, Floats, Ints, Matrix, as_input, rows_of
from kgml._util.checks import require_seed
from kgml.conditions.reads import iris_of, reads_of
from kgml.conditions.wording import describe_path
from kgml.features.table import Cut, Kind, Table
from kgml.learners.mixtures import Bernoullis, Family, Gaussians, Poissons, fit_mixture
from kgml.messages import KgmlError, Note, did_you_mean, option, some_of, warn
from kgml.rdf.literals import NUMBER
from kgml.sources.base import Source
from kgml.sources.titles import titled

LINKAGES = ("ward", "complete", "average")
METHODS = ("em", "poisson", "kmeans", *LINKAGES)
DISTANCES = ("euclidean", "manhattan", "cosine")
MAX_CLUSTERS = 100
MAX_AGGLOMERATED = 10_000  # entities; it keeps the distance between every two


def check_method(method: str, distance: str, k: int, seed: int, entities: int) -> None:
    for what, given, known in (("method", method, METHODS), ("distance", distance, DISTANCES)):
        if given not in known:
            raise KgmlError(
                f"There is no {what} {given}.{did_you_mean(given, known)}"
                f" The {what}s: {', '.join(known)}."
            )
    if distance != "euclidean" and method not in ("complete", "average"):
        raise KgmlError(
            f"The method {method} can't use the {distance} distance. Use complete or average."
        )
    if not (isinstance(k, Integral) and 2 <= k <= min(entities, MAX_CLUSTERS)):
        raise KgmlError(
            f"Can't make {k} clusters of {entities:,} entities. Ask for at least 2, and for no"
            f" more than {MAX_CLUSTERS} or than there are entities."
        )
    require_seed(seed)
    require_room(method, entities)


def require_room(method: str, entities: int) -> None:
    if method in LINKAGES and entities > MAX_AGGLOMERATED:
        raise KgmlError(
            f"{entities:,} entities are more than the {MAX_AGGLOMERATED:,} that {method} takes."
            " Take fewer with ",
            option("sample"),
            ", or use the method em or kmeans.",
        )


def assign(table: Table, k: int, method: str, distance: str, seed: int, source: Source) -> Ints:
    families: list[Family]
    if method == "poisson":
        counts = _counts(table, source)
        families, points = [counts], counts.counts.sqrt()  # which evens out their variance
    else:
        # Votes, pairs of facts and links by any predicate say again what other columns say.
        columns = table.columns
        named = ~(columns.by_any_predicate | columns.is_vote | columns.is_pair)
        is_flag = named & ~columns.is_number
        flags = as_input(table.passing([cut for cut in table.binned() if is_flag[cut.column]]))
        numbers = _standardised(_values(table, named & (columns.kind == Kind.GREATEST)))
        families = [Bernoullis(flags), Gaussians(numbers)]
        # A flag's deviation is at most a half, and a number should count for no more.
        points = csr_array(hstack([flags, numbers / 2], format="csr"))
    if not points.nnz:
        raise KgmlError(
            "No feature tells these entities apart, so they can't be clustered. Check that the"
            " source describes them, or try a greater ",
            option("depth"),
            ".",
        )
    if method in LINKAGES:
        return agglomerate(as_input(points), k, method, distance)
    clusters = _k_means(as_input(points), k, seed, starts=5 if method == "kmeans" else 1)
    if method == "kmeans":
        return clusters
    return np.asarray(fit_mixture(families, clusters, k, seed).memberships.argmax(axis=1))


def agglomerate(points: Matrix, k: int, linkage: str, distance: str) -> Ints:
    """As scikit-learn's AgglomerativeClustering, which calls the same routine but would need the
    features as a dense array, and refuses cosines where an entity has none.
    """
    from scipy.cluster import hierarchy
    from sklearn.metrics import pairwise_distances_chunked

    size = points.shape[0]
    pairs, filled, row = np.empty(size * (size - 1) // 2), 0, 0
    for chunk in pairwise_distances_chunked(points, metric=distance, working_memory=64):
        for distances in chunk:
            row += 1
            pairs[filled : filled + size - row] = distances[row:]
            filled += size - row
    merges = hierarchy.linkage(pairs, linkage)  # type: ignore[arg-type]
    # Merges of equal height go by their order, or ties would leave fewer than k clusters.
    merges[:, 2] = np.cumsum(merges[:, 2] > 1e-6)
    return np.asarray(hierarchy.fcluster(merges, max(merges[-1, 2] - (k - 1), 0), "distance"))


def _k_means(points: Matrix, k: int, seed: int, starts: int) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # of too few clusters, which we report
        return np.asarray(KMeans(k, n_init=starts, random_state=seed).fit_predict(points))


def _counts(table: Table, source: Source) -> Poissons:
    """The links by each predicate that some entity has twice, and numbers that could be counts."""
    columns, values = table.columns, table.columns.cell_value

    def any_cell(test: Bools) -> Bools:
        return np.bincount(columns.cell_column, test, len(columns)) > 0

    own = (columns.depth == 1) & ~columns.by_any_predicate
    chosen = own & (columns.kind == Kind.LINKS) & any_cell(values > 1)
    whole = own & (columns.kind == Kind.GREATEST) & ~any_cell((values < 0) | (values % 1 != 0))
    for column in np.flatnonzero(whole).tolist():
        chosen[column] = next(reads_of(columns.condition(Cut(column, 1.0)))).scale == NUMBER
    if not chosen.any():
        raise KgmlError(
            "A Poisson mixture needs counts, and these entities have none: no predicate with"
            " several links, and none whose values are all whole numbers. Use the method em."
        )
    shown = [columns.condition(Cut(column, 1.0)) for column in np.flatnonzero(chosen)[:11].tolist()]
    names = titled(source, iris_of(*shown), source.names)
    counted = some_of((describe_path(each.path, names) for each in shown), 10)
    warn(
        Note(f"The Poisson mixture counts these: {counted}.", option("exclude"), " leaves one out.")
    )
    return Poissons(_values(table, chosen), columns.is_number[chosen])


def _values(table: Table, chosen: Bools) -> Matrix:
    """Entities by the chosen columns. A value of 0 is stored, and a missing one is not."""
    columns, cells = table.columns, table.cells
    kept = chosen[columns.cell_column][cells.indices]
    cell = cells.indices[kept]
    place = rows_of(cells)[kept], (np.cumsum(chosen) - 1)[columns.cell_column[cell]]
    return csr_array((columns.cell_value[cell], place), (len(table), int(chosen.sum())))


def _standardised(values: Matrix) -> Matrix:
    column, width = values.indices, values.shape[1]
    size = np.maximum(np.bincount(column, minlength=width), 1)

    def mean(each: Floats) -> Floats:
        return np.asarray(np.bincount(column, each, width) / size)[column]

    largest = np.full(width, np.finfo(float).tiny)
    np.maximum.at(largest, column, np.abs(values.data))
    scaled = values.data / largest[column]  # lest a square overflow
    centred = scaled - mean(scaled)
    deviation = np.maximum(np.sqrt(mean(centred**2)), 1e-15)
    return csr_array((centred / deviation, column, values.indptr), values.shape)
