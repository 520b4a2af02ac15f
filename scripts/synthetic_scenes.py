"""Procedural synthesis of acoustic scenes from their characteristic sound sources.

A scene model trained on a few recordings overfits to their locations. Synthetic scenes vary far more, and are added
to the recordings as training data.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from reheard.audio import SAMPLE_RATE
from reheard.tts.engines import FLITE_VOICES, synthesize_speech

SAMPLE_COUNT = 2**16  # 4 s
TIMES = np.arange(SAMPLE_COUNT) / SAMPLE_RATE
LOG2_FREQUENCIES = np.log2(np.maximum(np.fft.rfftfreq(SAMPLE_COUNT, 1 / SAMPLE_RATE), 20))
BABBLE_SENTENCES = (
    "He said the train would be late again, so we walked along the river and talked about her new job.",
    "Oh, really? No, I never knew that! You should have called me, I was only round the corner all day.",
)

Signal = NDArray[np.float64]


def normalize_variance(signal: Signal) -> Signal:
    return signal / (signal.std() + 1e-12)


def generate_tone(frequency_hz: float) -> Signal:
    return np.sin(2 * np.pi * frequency_hz * TIMES)


def apply_filter(signal: Signal, response_db: Signal) -> Signal:
    """Filter `signal` with the frequency response `response_db`, and normalize its variance."""
    return normalize_variance(np.fft.irfft(np.fft.rfft(signal) * 10 ** (response_db / 20)))


def design_bandpass(low_hz: float, high_hz: float, low_slope_db: float, high_slope_db: float) -> Signal:
    """Return a response in dB that is flat from `low_hz` to `high_hz`. The slopes are in dB per octave."""
    octaves_below = np.maximum(np.log2(low_hz) - LOG2_FREQUENCIES, 0)
    octaves_above = np.maximum(LOG2_FREQUENCIES - np.log2(high_hz), 0)
    return -low_slope_db * octaves_below - high_slope_db * octaves_above


def convolve_signal(signal: Signal, impulse_response: Signal) -> Signal:
    """Return the circular convolution of `signal` and `impulse_response`, with unit variance."""
    return normalize_variance(np.fft.irfft(np.fft.rfft(signal) * np.fft.rfft(impulse_response, SAMPLE_COUNT)))


@cache
def synthesize_babble_utterances() -> list[Signal]:
    return [normalize_variance(synthesize_speech(text, voice)) for text in BABBLE_SENTENCES for voice in FLITE_VOICES]


class SceneSynthesizer:
    """Generates random signals of `SAMPLE_COUNT` samples from `rng`: scenes, their sound sources, and effects."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.draw_uniform = rng.uniform
        self.scene_generators: dict[str, Callable[[], Signal]] = {
            "cafe": self.generate_cafe,
            "street": self.generate_street,
            "train": self.generate_train,
            "rain": self.generate_rain,
            "wind": self.generate_wind,
            "kitchen": self.generate_kitchen,
            "outdoors": self.generate_outdoors,
            "other": self.generate_other,
        }

    def generate_cafe(self) -> Signal:
        scene = self.add_reverb(self.generate_babble(), -3, 12)
        scene += self.include_randomly(0.8, self.generate_rumble(), -20, 0)
        scene += self.include_randomly(0.6, self.generate_clatter(self.draw_uniform(0.3, 2)), -22, -6)
        return scene + self.include_randomly(0.2, self.generate_music(), -18, -6)

    def generate_street(self) -> Signal:
        low_hz, high_hz = self.draw_uniform(500, 900), self.draw_uniform(900, 1500)
        tyres = self.generate_band_noise(low_hz, high_hz, 4, self.draw_uniform(7, 13))
        traffic = self.generate_rumble() * self.generate_envelope(0.4, 2)
        traffic += self.apply_random_gain(tyres, -14, 3) * self.generate_envelope(0.5, self.draw_uniform(1, 4))
        engine_hz = self.draw_uniform(25, 90) * self.generate_envelope(0.6, 0.5)
        engine = self.generate_harmonics(engine_hz, 14, self.draw_uniform(0.6, 1.4))
        horn = self.generate_harmonics(np.full(SAMPLE_COUNT, self.draw_uniform(330, 520)), 8, 0.6)
        horn = horn * (self.generate_envelope(2, 6) > 2)
        babble = self.include_randomly(0.25, self.add_reverb(self.generate_babble(), -6, 3), -22, -10)
        return traffic + self.include_randomly(0.6, engine, -14, 2) + self.include_randomly(0.2, horn, -18, -3) + babble

    def generate_train(self) -> Signal:
        scene = self.generate_band_noise(50, self.draw_uniform(120, 600), 6, self.draw_uniform(8, 14))
        scene *= self.generate_envelope(6, self.draw_uniform(0.3, 1.5))
        period_s = self.draw_uniform(0.4, 1.6)
        axle_offsets_s = self.draw_uniform(0.08, 0.2) * np.array([0, 1, 2.8, 3.8])
        impact_times_s = np.arange(self.draw_uniform(0, period_s), 4, period_s)[:, None] + axle_offsets_s
        impact_response = self.generate_band_noise(100, self.draw_uniform(300, 1500), 6, 9)
        impact_response *= np.exp(-TIMES * self.draw_uniform(15, 50))
        impulses = self.generate_impulses(impact_times_s[:, : self.rng.choice([2, 4])].ravel(), 0.3)
        motor = sum(generate_tone(self.draw_uniform(200, 2500)) * self.draw_uniform(0, 1) for _ in range(3))
        rattle = self.generate_band_noise(800, 3000, 6, 9) * self.generate_envelope(20, 5)
        scene += self.include_randomly(0.8, convolve_signal(impulses, impact_response), -8, 5)
        return scene + self.include_randomly(0.5, motor, -26, -10) + self.include_randomly(0.5, rattle, -30, -14)

    def generate_rain(self) -> Signal:
        low_hz = self.draw_log_uniform(300, 3000)
        high_hz = low_hz * self.draw_uniform(1, 3)
        response_db = design_bandpass(low_hz, high_hz, self.draw_uniform(0, 6), self.draw_uniform(1, 8))
        impulses = self.generate_poisson_impulses(self.draw_log_uniform(20, 1500), self.draw_uniform(0.5, 1.1))
        drops = convolve_signal(impulses, self.generate_click())
        scene = apply_filter(self.generate_white_noise() + self.apply_random_gain(drops, -8, 10), response_db)
        scene *= self.generate_envelope(0.4, 0.6)
        thunder = self.generate_band_noise(40, 150, 6, 14) * self.generate_envelope(3, 4)
        scene += self.include_randomly(0.25, thunder, -8, 12)
        return scene + self.include_randomly(0.5, self.generate_rumble(), -15, 3)

    def generate_wind(self) -> Signal:
        gusts = self.generate_envelope(self.draw_uniform(0.5, 2), self.draw_uniform(1.5, 5))
        low_hz, high_hz = self.draw_log_uniform(60, 400), self.draw_uniform(400, 900)
        scene = normalize_variance(self.generate_band_noise(low_hz, high_hz, 5, self.draw_uniform(9, 20)) * gusts)
        knot_count = int(self.draw_log_uniform(100, 900))
        modulation = np.interp(TIMES, np.linspace(0, 4.1, knot_count), self.generate_white_noise()[:knot_count])
        resonance = modulation * self.generate_harmonics(self.draw_uniform(300, 900) * gusts**0.25, 2, 2) * gusts
        buffeting = self.generate_band_noise(30, self.draw_uniform(60, 200), 6, 14) * self.generate_envelope(10, 4)
        leaves = self.generate_band_noise(1000, 3000, 3, 6) * gusts**1.5
        scene += self.include_randomly(0.5, resonance, -10, 6)
        scene += self.include_randomly(0.4, buffeting * gusts, -3, 15)
        return scene + self.include_randomly(0.4, leaves, -25, -5)

    def generate_kitchen(self) -> Signal:
        ambience = self.generate_rumble() + self.include_randomly(0.5, self.generate_hum(), -12, 3)
        water = self.generate_band_noise(self.draw_uniform(400, 2000), 5000, 6, 3)
        water *= self.generate_envelope(15, self.draw_uniform(1.5, 4))
        sources = self.apply_random_gain(self.generate_clatter(self.draw_log_uniform(1.5, 10)), -5, 20)
        sources += self.include_randomly(0.4, water, -10, 10)
        return ambience + self.add_reverb(sources, -12, 0) * sources.std()

    def generate_outdoors(self) -> Signal:
        ambience = self.generate_band_noise(60, self.draw_log_uniform(100, 800), 3, self.draw_uniform(3, 9))
        ambience *= self.generate_envelope(0.5, 1)
        birdsong = sum(self.apply_random_gain(self.generate_birdsong(), -12, 0) for _ in range(self.rng.integers(1, 5)))
        pulses = generate_tone(self.draw_uniform(15, 50)) > 0
        pulses &= TIMES * self.draw_uniform(1, 4) % 1 < self.draw_uniform(0.3, 1)
        pitch_hz = self.draw_uniform(2500, 6000)
        insects = apply_filter(generate_tone(pitch_hz) * pulses, design_bandpass(pitch_hz, pitch_hz, 60, 60))
        animals = self.add_reverb(insects if self.rng.random() < 0.2 else birdsong, -15, 3)
        return ambience + self.apply_random_gain(animals, -12, 18)

    def generate_other(self) -> Signal:
        beeps = self.generate_harmonics(np.full(SAMPLE_COUNT, self.draw_uniform(500, 2000)), 3, 1)
        beeps = beeps * (TIMES * self.draw_uniform(1, 4) % 1 < 0.5)
        white_noise, hum = self.generate_white_noise(), self.generate_hum()
        sources = (white_noise, hum, self.add_reverb(self.generate_music(), -10, 3), beeps)
        source = normalize_variance(sources[self.rng.integers(len(sources))])
        return source + self.apply_random_gain(self.generate_rumble(), -35, -15)

    def generate_babble(self) -> Signal:
        babble, utterances = np.zeros(SAMPLE_COUNT), synthesize_babble_utterances()
        for _ in range(int(self.draw_log_uniform(3, 20))):
            utterance = utterances[self.rng.integers(len(utterances))]
            offset, speed = self.draw_uniform(0, len(utterance)), self.draw_uniform(0.85, 1.3)
            positions = (offset + np.arange(SAMPLE_COUNT) * speed) % (len(utterance) - 1)
            babble += self.apply_random_gain(np.interp(positions, np.arange(len(utterance)), utterance), -12, 0)
        return apply_filter(babble, design_bandpass(self.draw_uniform(200, 600), 1500, 6, self.draw_uniform(0, 5)))

    def generate_clatter(self, rate_hz: float) -> Signal:
        """Return impacts on three resonant objects, at a total mean rate of `rate_hz`."""
        signal, times = np.zeros(SAMPLE_COUNT), TIMES[:4000]
        for _ in range(3):
            modes = np.sin(2 * np.pi * self.draw_uniform(700, 7000, (5, 1)) * times).sum(axis=0)
            resonance = modes * np.exp(-times * self.draw_log_uniform(15, 120))
            transient = self.generate_band_noise(200, self.draw_log_uniform(500, 6000), 6, 6)[: len(times)]
            transient *= np.exp(-times * self.draw_log_uniform(30, 200))
            impulses = self.generate_poisson_impulses(rate_hz / 3, 0.7)
            signal += convolve_signal(impulses, resonance * self.draw_uniform(0, 1) + transient)
        return signal

    def generate_birdsong(self) -> Signal:
        phase = TIMES * self.draw_log_uniform(2, 14) % 1
        pitch_octaves = self.draw_uniform(-0.5, 0.5) * phase
        pitch_octaves += self.draw_uniform(0, 0.1) * generate_tone(self.draw_uniform(8, 60))
        envelope = np.sin(np.pi * np.minimum(phase / self.draw_uniform(0.3, 0.9), 1)) ** 2
        envelope *= self.generate_envelope(1.5, 8)
        pitch_hz = self.draw_uniform(1800, 5500) * 2**pitch_octaves * self.generate_envelope(4, 0.7)
        return self.generate_harmonics(pitch_hz, 1, 1) * envelope

    def generate_music(self) -> Signal:
        beats = TIMES * self.draw_uniform(1.5, 5)
        melodies_hz = 110 * 2 ** (self.rng.integers(0, 30, (3, 32)) / 12)
        chords = sum(self.generate_harmonics(melody_hz[beats.astype(int)], 5, 1) for melody_hz in melodies_hz)
        return chords * np.exp(-2 * (beats % 1))

    def generate_hum(self) -> Signal:
        return self.generate_harmonics(np.full(SAMPLE_COUNT, self.rng.choice([50.0, 60, 100, 120])), 10, 1)

    def generate_rumble(self) -> Signal:
        return self.generate_band_noise(40, self.draw_log_uniform(60, 250), 6, self.draw_uniform(5, 10))

    def generate_harmonics(self, pitch_hz: Signal, count: int, rolloff: float) -> Signal:
        """Return `count` harmonics of the contour `pitch_hz`, whose amplitudes fall as order ** -rolloff."""
        phase = (2 * np.pi * (np.cumsum(pitch_hz) / SAMPLE_RATE % 1)).astype(np.float32)
        return sum(np.sin(order * phase) * self.draw_uniform(0.3, 1) / order**rolloff for order in range(1, count + 1))

    def generate_band_noise(self, low_hz: float, high_hz: float, low_slope_db: float, high_slope_db: float) -> Signal:
        return apply_filter(self.generate_white_noise(), design_bandpass(low_hz, high_hz, low_slope_db, high_slope_db))

    def generate_white_noise(self) -> Signal:
        return self.rng.standard_normal(SAMPLE_COUNT)

    def generate_click(self) -> Signal:
        return self.rng.standard_normal(200) * np.exp(-np.arange(200) / self.draw_log_uniform(3, 40))

    def generate_poisson_impulses(self, rate_hz: float, amplitude_sigma: float) -> Signal:
        return self.generate_impulses(self.draw_uniform(0, 4, 1 + self.rng.poisson(4 * rate_hz)), amplitude_sigma)

    def generate_impulses(self, times_s: Signal, amplitude_sigma: float) -> Signal:
        """Return impulses at `times_s`, whose amplitudes are log-normal with shape `amplitude_sigma`."""
        signal, indexes = np.zeros(SAMPLE_COUNT), (times_s * SAMPLE_RATE).astype(int) % SAMPLE_COUNT
        signal[indexes] = self.rng.lognormal(0, amplitude_sigma, len(indexes))
        return signal

    def generate_envelope(self, rate_hz: float, depth_db: float) -> Signal:
        """Return a random gain envelope with `rate_hz` knots a second, whose standard deviation is `depth_db`."""
        knots = np.linspace(0, TIMES[-1], 2 + int(4 * rate_hz))
        return np.exp(np.interp(TIMES, knots, self.rng.normal(0, depth_db / 8.686, len(knots))))

    def add_reverb(self, signal: Signal, min_gain_db: float, max_gain_db: float) -> Signal:
        """Add reverberation to `signal`, with an RT60 of 0.2 to 1.2 s and a random relative gain."""
        impulse_response = self.generate_white_noise() * np.exp(-6.9 * TIMES / self.draw_uniform(0.2, 1.2))
        reverberation = self.apply_random_gain(convolve_signal(signal, impulse_response), min_gain_db, max_gain_db)
        return normalize_variance(normalize_variance(signal) + reverberation)

    def apply_random_gain(self, signal: Signal, min_gain_db: float, max_gain_db: float) -> Signal:
        return normalize_variance(signal) * 10 ** (self.draw_uniform(min_gain_db, max_gain_db) / 20)

    def include_randomly(self, probability: float, signal: Signal, min_gain_db: float, max_gain_db: float) -> Signal:
        """Return `signal` at a random gain with `probability`, and otherwise silence."""
        return self.apply_random_gain(signal, min_gain_db, max_gain_db) * (self.rng.random() < probability)

    def draw_log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.draw_uniform(np.log(low), np.log(high))))
