"""Loading the classifier's weights, which `python -m training.mirror.train` writes."""

import os
from functools import cache

from ensemble.mirror.rules.model import Model

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "weights.txt")


@cache
def load_model() -> Model:
    with open(WEIGHTS_PATH, encoding="ascii") as file:
        return Model(file.read())
