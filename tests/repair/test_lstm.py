import numpy as np
import pytest
import torch

from reheard.lm.kneser_ney import BOUNDARY_ID
from reheard.repair.training import lstm


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_numpy_inference_matches_torch(preset):
    torch.manual_seed(0)
    log_frequencies = torch.randn(30).log_softmax(0)
    network = lstm._Network(log_frequencies, lstm._select_config(preset, 100)).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    exported = lstm._export_model(network, log_frequencies.numpy())
    for tokens in ([7], [5, 9, 9, 12], list(range(29, 4, -1))):
        batch = torch.tensor([[BOUNDARY_ID, *tokens, BOUNDARY_ID], [BOUNDARY_ID, *tokens[::-1], BOUNDARY_ID]])
        forward, backward = exported.predict_tokens(tokens)
        positions = np.arange(len(tokens) + 1)
        loss = -np.mean([forward[positions, [*tokens, BOUNDARY_ID]], backward[positions, [BOUNDARY_ID, *tokens]]])
        assert loss == pytest.approx(network(batch[..., None]).item(), rel=1e-4)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_training_fits_both_directions(preset):
    forward, backward = lstm.train_lstm([[5, 6, 7], [8, 9, 10]] * 40, 5, preset, 0).predict_tokens([5, 6, 7])
    assert (forward[1].argmax(), backward[2].argmax()) == (6, 6)
