from .auditing import audit
from .auditing.findings import Audit
from .clustering import Clustering, cluster
from .completion import complete
from .completion.numbers import NumberCompletion
from .completion.suggestions import Completion
from .estimators.classifier import GraphClassifier, load_model
from .estimators.regressor import GraphRegressor
from .estimators.transformer import GraphFeatures
from .evaluation import development_curve, evaluate
from .evaluation.evaluation import Evaluation
from .evaluation.numbers.results import NumberEvaluation
from .evaluation.results import Result
from .evaluation.values.results import ValuesEvaluation
from .explanation import explain, least_certain, weightiest
from .explanation.gains import information_gains
from .explanation.numbers import NumberRules
from .explanation.rules import Rules, rules
from .export.feature_table import write_features
from .export.model import Model
from .export.text_model import TextModel
from .export.values import ValuesModel
from .extraction import extract
from .extraction.findings import Extraction
from .features.settings import FeatureSettings
from .files import example
from .learners.base import Learner
from .learners.bayes.naive_bayes import NaiveBayes
from .learners.numbers.linear import LinearRegression
from .learners.scikit import Logistic, Perceptron, SupportVectorMachine
from .learners.trees.boosting import BoostedTrees
from .learners.trees.forest import RandomForest
from .learners.trees.tree import DecisionTree
from .linking import link
from .linking.links import Links
from .messages import KgmlError, Note
from .models.explanations import Explanation
from .overview import describe
from .overview.description import Description
from .prediction import NumberPredictions, Predictions, predict
from .rdf.labels import Label
from .report import completion_report, evaluation_report, model_report
from .snapshot import pull
from .sources import open_source, query
from .sources.base import Source
from .tasks.entities import select_entities
from .tasks.making import instances, make_task
from .tasks.numbers import NumberTask
from .tasks.task import Task
from .tasks.values import ValuesTask
from .training import learn
from .values.best import BestValues
from .verification import Verification, verify

__version__: str
__all__ = [
    "Audit",
    "BestValues",
    "BoostedTrees",
    "Clustering",
    "Completion",
    "DecisionTree",
    "Description",
    "Evaluation",
    "Explanation",
    "Extraction",
    "FeatureSettings",
    "GraphClassifier",
    "GraphFeatures",
    "GraphRegressor",
    "KgmlError",
    "Label",
    "Learner",
    "LinearRegression",
    "Links",
    "Logistic",
    "Model",
    "NaiveBayes",
    "Note",
    "NumberCompletion",
    "NumberEvaluation",
    "NumberPredictions",
    "NumberRules",
    "NumberTask",
    "Perceptron",
    "Predictions",
    "RandomForest",
    "Result",
    "Rules",
    "Source",
    "SupportVectorMachine",
    "Task",
    "TextModel",
    "ValuesEvaluation",
    "ValuesModel",
    "ValuesTask",
    "Verification",
    "audit",
    "cluster",
    "complete",
    "completion_report",
    "describe",
    "development_curve",
    "evaluate",
    "evaluation_report",
    "example",
    "explain",
    "extract",
    "information_gains",
    "instances",
    "learn",
    "least_certain",
    "link",
    "load_model",
    "make_task",
    "model_report",
    "open_source",
    "predict",
    "pull",
    "query",
    "rules",
    "select_entities",
    "verify",
    "weightiest",
    "write_features",
]
