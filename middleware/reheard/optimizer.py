"""The optimizer and the seeding that all network training shares."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.optim.adamw import adamw


class AdamW:
    """AdamW over `parameters`, with decoupled `weight_decay`.

    It uses torch's functional API, because instantiating a `torch.optim` class imports torch's compiler, which takes
    seconds.
    """

    def __init__(self, parameters: Sequence[torch.Tensor], weight_decay: float) -> None:
        self._parameters, self._weight_decay = list(parameters), weight_decay
        self._first_moments = [torch.zeros_like(parameter) for parameter in parameters]
        self._second_moments = [torch.zeros_like(parameter) for parameter in parameters]
        self._step_counts = [parameter.new_zeros(()) for parameter in parameters]

    def step(self, loss: torch.Tensor, learning_rate: float) -> None:
        """Backpropagate `loss`, and update the parameters in place at `learning_rate`."""
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self._parameters)]
        with torch.no_grad():
            adamw(
                *(self._parameters, gradients, self._first_moments, self._second_moments, [], self._step_counts),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )


@contextmanager
def seed_torch(seed: int) -> Iterator[None]:
    """Make torch deterministic for `seed` within the context, and restore its global state on exit.

    The context uses one thread, which is also the fastest setting for networks of this size.
    """
    thread_count = torch.get_num_threads()
    # By default, CUDA accumulates gradients in a nondeterministic order.
    enables_determinism = torch.cuda.is_available() and not torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(1)
    if enables_determinism:
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(thread_count)
        if enables_determinism:
            torch.use_deterministic_algorithms(False)
