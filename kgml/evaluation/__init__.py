"""How well learners do on entities that they have not seen."""

from kgml.evaluation.comparison import development_curve, evaluate
from kgml.evaluation.results import Evaluation, LabelScores, Result

__all__ = ["Evaluation", "LabelScores", "Result", "development_curve", "evaluate"]
