"""Metrics, statistics and reports."""

from tomatoforge.evaluation.data import Photos
from tomatoforge.evaluation.evaluating import evaluate
from tomatoforge.evaluation.outcome import Contender, Evaluation
from tomatoforge.evaluation.statistics import Estimate
from tomatoforge.evaluation.tables import Comparison, Table

__all__ = ["Comparison", "Contender", "Estimate", "Evaluation", "Photos", "Table", "evaluate"]
