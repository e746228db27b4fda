"""kgml as scikit-learn estimators, whose X is a list of entities."""
