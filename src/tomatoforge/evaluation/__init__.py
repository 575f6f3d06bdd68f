"""Metrics, statistics and reports."""

from tomatoforge.evaluation.data import Photos
from tomatoforge.evaluation.evaluating import Contender, Evaluation, evaluate
from tomatoforge.evaluation.statistics import Estimate
from tomatoforge.evaluation.tables import Comparison, Table

__all__ = ["Comparison", "Contender", "Estimate", "Evaluation", "Photos", "Table", "evaluate"]
