"""The state of the random number generators that a subject may draw from."""

import contextlib
import pickle
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from assay.pytorch import eager


def seed_generators(seed: int, device: str = "cpu") -> None:
    random.seed(seed)
    # `torch.manual_seed` would also record a traceback for each kind of GPU.
    torch.default_generator.manual_seed(seed)
    if device != "cpu":
        torch.get_device_module(device).manual_seed_all(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed % 2**32)


@dataclass(frozen=True)
class Generators:
    """The states of all default generators at one moment."""

    device: str
    of_torch: dict[str, torch.Tensor]
    of_python: Any
    of_numpy: Any

    @staticmethod
    def now(device: str) -> "Generators":
        of_torch = {kind: Generators.state_of(kind) for kind in {"cpu", torch.device(device).type}}
        numpy_random = sys.modules.get("numpy.random")
        return Generators(device, of_torch, random.getstate(), numpy_random and numpy_random.get_state())

    @staticmethod
    @contextlib.contextmanager
    def kept(device: str) -> Iterator[None]:
        """Puts the generators back afterwards."""
        before = Generators.now(device)
        try:
            yield
        finally:
            before.put()

    @staticmethod
    def state_of(kind: str) -> torch.Tensor:
        with eager.unobserved():
            return (
                torch.default_generator.get_state() if kind == "cpu" else torch.get_device_module(kind).get_rng_state()
            )

    @staticmethod
    def put_state(kind: str, state: torch.Tensor) -> None:
        with eager.unobserved():
            (torch.default_generator.set_state if kind == "cpu" else torch.get_device_module(kind).set_rng_state)(state)

    def put(self) -> None:
        for kind, state in self.of_torch.items():
            Generators.put_state(kind, state)
        random.setstate(self.of_python)
        if self.of_numpy:
            sys.modules["numpy.random"].set_state(self.of_numpy)

    def moved(self, other: "Generators") -> set[str]:
        """Those whose states differ: "torch", "random" and "numpy"."""
        with eager.unobserved():
            of_torch = not all(torch.equal(state, other.of_torch[kind]) for kind, state in self.of_torch.items())
        of_numpy = (
            self.of_numpy and other.of_numpy and pickle.dumps(self.of_numpy[1:]) != pickle.dumps(other.of_numpy[1:])
        )
        differs = {"torch": of_torch, "random": self.of_python != other.of_python, "numpy": of_numpy}
        return {name for name, has_moved in differs.items() if has_moved}
