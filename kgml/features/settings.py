"""What users choose about features, and every limit on them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kgml.messages import KgmlError

MAX_DEPTH = 3
MAX_ENTITIES = 1_000_000
MAX_COLUMNS = 200_000  # past this, the rarest go
MAX_PATHS = 5000  # of each length past the first
# Links that a later step may have, on average, at the nodes that entities reach:
MAX_VALUES = 100  # forwards
MAX_FAN_OUT = 30  # backwards, or by any predicate
MAX_SIBLINGS = 5  # back the way it came
FEW_VALUES = 20  # an attribute with no more than this keeps even its rarest value
LONGEST_VALUE = 80  # characters; longer text is tested by its words


@dataclass(frozen=True)
class FeatureSettings:
    """Which features are offered. Predicates are IRIs, prefixed names or a table's headers.

    Args:
        depth: The longest path, from 1 to 3 steps.
        exclude: Predicates, classes or values never to use; `*` is any text.
        keep: Predicates to use though the leak guard or the source would leave them out.
        hierarchies: More predicates that lead upwards; `^P` if P leads down.
        hypernyms: Whether to test also for any word under a WordNet synset.
        budget: The most triples to read.

    Raises:
        KgmlError: If the depth or the budget is out of range.

    Example:
        >>> import kgml
        >>> kgml.FeatureSettings(depth=1, exclude=["dbo:wikiPage*"]).exclude
        ('dbo:wikiPage*',)
    """

    depth: int = 2
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    hierarchies: Sequence[str] = ()
    hypernyms: bool = False
    budget: int | None = None

    def __post_init__(self) -> None:
        for name in ("exclude", "keep", "hierarchies"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, tuple(map(str, [given] if isinstance(given, str) else given or ()))
            )
        if self.depth not in range(1, MAX_DEPTH + 1):
            raise KgmlError(f"The depth of paths must be from 1 to {MAX_DEPTH}, not {self.depth}.")
        if self.budget is not None and self.budget < 1:
            raise KgmlError(f"The budget must be a positive number of triples, not {self.budget}.")

    def triple_budget(self, entities: int) -> int:
        return self.budget or max(500_000, 100 * entities)

    def pair_budget(self, entities: int) -> int:
        """The most (entity, node reached) pairs over all paths, which bounds time and memory."""
        return max(3 * self.triple_budget(entities) // 2, 2_000_000)

    def node_budget(self, entities: int) -> int:
        """The most nodes whose links are counted at one depth."""
        return max(self.triple_budget(entities) // 10, 1000)


def required_support(scale: int, depth: int) -> int:
    """How many entities a condition on a path of this length must be true of."""
    if depth == 1:
        return max(2, scale // 2000)
    return max(2 if scale < 50 else 3, min(scale // 200, 10), scale // 1000)


def support_scale(entities: int, labels: Iterable[str]) -> int:
    """The number of entities from which `required_support` is worked out.

    A condition that marks a rare label is rare too. So with a rare label, it is ten times that
    label's size, but no less than 600.
    """
    # A label with fewer entities has no marker that could be told from chance.
    rarest = min((count for count in Counter(labels).values() if count >= 5), default=entities)
    return min(entities, max(10 * rarest, 600))


def settings_or_default(settings: FeatureSettings | None) -> FeatureSettings:
    if not isinstance(settings, FeatureSettings | None):
        raise KgmlError(f"Give the settings as a FeatureSettings, not a {type(settings).__name__}.")
    return settings or FeatureSettings()
