"""A whole model as Turtle, in the vocabulary of ontologies/kgml.ttl, and back."""

from kgml.export.model_file.reader import read_model
from kgml.export.model_file.writer import save_model, to_turtle

__all__ = ["read_model", "save_model", "to_turtle"]
