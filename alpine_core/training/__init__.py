"""Training: recipes, objectives and the one loop."""

from alpine_core.training.devices import choose_device
from alpine_core.training.full_batch import ADAM, GRADIENT_DESCENT, descent, train_simplified
from alpine_core.training.logits import logits_at
from alpine_core.training.loop import Objective, Trainer
from alpine_core.training.models import MODELS
from alpine_core.training.objectives import Corpus, Examples
from alpine_core.training.recipes import OBJECTIVES, RECIPES, Recipe, make_trainer
from alpine_core.training.settings import LoopSettings

__all__ = [
    "ADAM",
    "GRADIENT_DESCENT",
    "MODELS",
    "OBJECTIVES",
    "RECIPES",
    "Corpus",
    "Examples",
    "LoopSettings",
    "Objective",
    "Recipe",
    "Trainer",
    "choose_device",
    "descent",
    "logits_at",
    "make_trainer",
    "train_simplified",
]
