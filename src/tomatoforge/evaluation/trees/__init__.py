"""The apple paper's scores of trunks and single trees."""

from tomatoforge.evaluation.trees.contenders import names_trees
from tomatoforge.evaluation.trees.evaluating import evaluate_trees

__all__ = ["evaluate_trees", "names_trees"]
