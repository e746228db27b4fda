"""Learn readable models from knowledge graphs, and publish them as RDF/OWL rules."""

__version__ = "0.1.0"

# Names are imported on first use, since scikit-learn alone takes a second to load.
_HOMES = {
    "DecisionTree": "kgml.learners.tree",
    "FeatureSettings": "kgml.features.settings",
    "GraphClassifier": "kgml.estimators",
    "GraphFeatures": "kgml.estimators",
    "KgmlError": "kgml.errors",
    "Logistic": "kgml.learners.scikit",
    "NaiveBayes": "kgml.learners.bayes",
    "Perceptron": "kgml.learners.scikit",
    "RandomForest": "kgml.learners.forest",
    "SupportVectorMachine": "kgml.learners.scikit",
    "cluster": "kgml.clustering",
    "evaluate": "kgml.evaluation",
    "information_gains": "kgml.ranking",
    "instances": "kgml.task",
    "learn": "kgml.training",
    "load_model": "kgml.estimators",
    "make_task": "kgml.task",
    "open_source": "kgml.sources",
    "predict": "kgml.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'kgml' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
