"""The state of the random number generators that a subject may draw from."""

import random
import sys

import torch


def seed_generators(seed: int, device: str = "cpu") -> None:
    random.seed(seed)
    # `torch.manual_seed` would also record a traceback for each kind of GPU.
    torch.default_generator.manual_seed(seed)
    if device != "cpu":
        torch.get_device_module(device).manual_seed_all(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed % 2**32)


def generator_states(device: str) -> list[torch.Tensor]:
    modules = [torch] if device == "cpu" else [torch, torch.get_device_module(device)]
    return [module.get_rng_state() for module in modules]
