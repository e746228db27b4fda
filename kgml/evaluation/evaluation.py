"""What an evaluation found: the results of several learners on the same entities."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import nan
from numbers import Real
from typing import TYPE_CHECKING, Any

from kgml._util.html import render
from kgml.evaluation.candidates import result_of
from kgml.evaluation.html import scores_view
from kgml.evaluation.results import Result
from kgml.evaluation.tables import as_text
from kgml.features.settings import FeatureSettings
from kgml.messages import Note
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.tasks.target import Target

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns. `evaluation["tree"]` is one learner's `Result`."""

    results: tuple[Result, ...]  # in the order asked for, then the majority class
    entities: tuple[str, ...]  # those that were tested, sorted
    true_labels: tuple[Label, ...]
    trained_on: int  # entities, over all folds
    folds: int | None  # None for a test set
    seed: int
    source: str = ""
    notes: tuple[Note, ...] = ()  # what was left out, and what the leak guard found
    names: Names = field(default_factory=Names)  # to show the labels

    settings: FeatureSettings | None = None
    target: Target | None = None

    def __iter__(self) -> Iterator[str]:
        """The learners' names."""
        return (result.learner for result in self.results)

    def __getitem__(self, learner: str) -> Result:
        return result_of(learner, {each.learner: each for each in self.results})

    @property
    def method(self) -> str:
        """How the scores came about, in words."""
        tested = f"{len(self.entities):,} entities"
        if self.folds is None:
            return f"Trained on {self.trained_on:,} entities and tested on {tested}"
        return f"{self.folds}-fold cross-validation on {tested}, seed {self.seed}"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each learner, with the scores that are single numbers, and `calibration`."""
        import pandas as pd

        def row(result: Result) -> dict[str, Any]:
            scores = {k: nan if v is None else v for k, v in result.as_dict(False).items()}
            return {
                k: v for k, v in scores.items() if isinstance(v, str | Real) or k == "calibration"
            }

        return pd.DataFrame(map(row, self.results))

    def to_text(self, brief: bool = False) -> str:
        """The table of learners and, unless `brief`, each one's scores by label."""
        return as_text(self.method, self.results, self.names, self.folds, brief)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(brief=True)

    def _repr_html_(self) -> str:
        view = scores_view(self.method, self.results, self.names, self.folds)
        return render("notebook/scores.html", view=view)
