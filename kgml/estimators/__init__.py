"""kgml as scikit-learn estimators, whose X is a list of entities."""

from kgml.estimators.classifier import GraphClassifier, load_model
from kgml.estimators.transformer import GraphFeatures

__all__ = ["GraphClassifier", "GraphFeatures", "load_model"]
