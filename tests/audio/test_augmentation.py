import numpy as np
import pytest

from reheard.audio import SAMPLE_RATE
from reheard.audio.augmentation import add_noise, simulate_telephone


def generate_tone(frequency_hz, seconds=1.024):
    return (0.3 * np.sin(2 * np.pi * frequency_hz * np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE)).astype(
        np.float32
    )


def measure_level_db(samples, frequency_hz):
    return 20 * np.log10(abs(np.fft.rfft(samples))[round(frequency_hz * len(samples) / SAMPLE_RATE)])


@pytest.mark.parametrize("snr_db", [-5, 0, 12, 30])
def test_noise_is_mixed_at_requested_snr(snr_db):
    mixed = add_noise(generate_tone(500), 0.01 * generate_tone(2000, seconds=0.256), snr_db)
    assert measure_level_db(mixed, 500) - measure_level_db(mixed, 2000) == pytest.approx(snr_db, abs=0.1)
    assert abs(mixed).max() == pytest.approx(0.5)


def test_pauses_in_speech_do_not_change_noise_level():
    mixed = add_noise(np.pad(generate_tone(500), (0, 8 * 2048)), generate_tone(2000), 10)[: 8 * 2048]
    assert measure_level_db(mixed, 500) - measure_level_db(mixed, 2000) == pytest.approx(10, abs=0.1)


def test_silent_noise_and_short_input_do_not_divide_by_zero():
    assert np.array_equal(add_noise(generate_tone(500), np.zeros(10, np.float32), 0), generate_tone(500))
    assert np.isfinite(add_noise(generate_tone(500)[:100], generate_tone(2000), 0)).all()


def test_telephone_channel_attenuates_out_of_band_frequencies():
    filtered = simulate_telephone(generate_tone(125) + generate_tone(1000) + generate_tone(6000))
    assert measure_level_db(filtered, 1000) == pytest.approx(measure_level_db(generate_tone(1000), 1000), abs=0.5)
    assert (
        max(measure_level_db(filtered, 125), measure_level_db(filtered, 6000)) < measure_level_db(filtered, 1000) - 30
    )
