import shutil

import numpy as np
import pytest

from reheard.errors import ReheardError
from reheard.tts.noise import NOISE_TYPES, generate_noise


@pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")
@pytest.mark.parametrize("noise_type", NOISE_TYPES)
def test_noise_has_no_silent_interval(noise_type, monkeypatch):
    monkeypatch.setattr("reheard.tts.noise.list_voices", lambda: ["flite:kal16"])
    noise = generate_noise(noise_type, np.random.default_rng(0), seconds=4)
    assert noise.reshape(8, -1).std(axis=1).min() > 0.005


def test_unknown_noise_type_error_lists_valid_types():
    with pytest.raises(ReheardError, match="babble"):
        generate_noise("opera", np.random.default_rng(0))
