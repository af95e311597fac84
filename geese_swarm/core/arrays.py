"""Names for the arrays that every layer passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Code = NDArray[Any]
"""A program in the form that its task's kernel runs."""
Behaviours = NDArray[np.float32]
"""A row of numbers for each program. NaN stands for something that never happened."""
