"""Trains GPT-2 on random tokens, under autocast and with dropout. bench/programs.py times it."""

import argparse
import hashlib
from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--device", default="cpu", help="a GPU gets GPT-2 at its real size, and the CPU a tiny one")
    options = parser.parse_args()
    device = options.device
    tiny = {"n_layer": 1, "n_head": 2, "n_embd": 16, "vocab_size": 50, "n_positions": 32}
    config = GPT2Config(**(tiny if device == "cpu" else {}), bos_token_id=0, eos_token_id=0, use_cache=False)
    batch = (2, 12) if device == "cpu" else (8, 512)

    torch.manual_seed(0)
    model = GPT2LMHeadModel(config).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3 if device == "cpu" else 1e-4)
    compiled: Any = torch.compile(model)
    for _ in range(options.steps):
        tokens = torch.randint(config.vocab_size, batch, device=device)
        with torch.autocast(device, torch.bfloat16):
            loss = compiled(input_ids=tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        loss.item()
    weights = torch.cat([parameter.detach().flatten().cpu() for parameter in model.parameters()])
    print("weights", hashlib.sha256(weights.numpy().tobytes()).hexdigest())
    print("device memory", 0 if device == "cpu" else torch.get_device_module(device).max_memory_allocated())


if __name__ == "__main__":
    main()
