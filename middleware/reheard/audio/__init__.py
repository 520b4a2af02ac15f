"""Audio input and analysis. Inside the library, audio is always mono float32 at 16 kHz, in the range -1 to 1."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16000

Samples = NDArray[np.float32]
