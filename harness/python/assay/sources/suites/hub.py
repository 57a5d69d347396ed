"""The pretrained models that `--model` names."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import torch

from assay.model.errors import CaseError, UserError
from assay.protocol.messages import LoadSuite
from assay.sources.base import SuiteOptions, Test
from assay.sources.suites.libraries import library
from assay.sources.suites.networks import Network, NetworkTest, picture_network, text_network


def preload(request: LoadSuite, options: SuiteOptions) -> None:
    """Downloads them, so that this is no part of a test's time."""
    for name in request.models:
        options.models[name] = Path(name) if Path(name).is_dir() else _download(name)
        library("timm" if _is_timms(options.models[name]) else "transformers.modeling_utils")


def assay_tests(_device: str, options: SuiteOptions) -> list[Test]:
    named = options.models.items()
    return [NetworkTest(f"hub.{name}", functools.partial(pretrained, folder), pretrained) for name, folder in named]


def pretrained(folder: Path) -> Network:
    if _is_timms(folder):
        model = library("timm").create_model(f"local-dir:{folder}", pretrained=True)
        settings = model.pretrained_cfg
        return picture_network(model, settings["input_size"][-1] if settings.get("fixed_input_size") else None)
    model = library("transformers").AutoModel.from_pretrained(folder, dtype=torch.float32)
    if model.main_input_name != "input_ids" or model.config.is_encoder_decoder:
        raise CaseError("--model takes a text encoder or decoder from transformers, or an image model from timm")
    is_decoder = any(getattr(part, "is_causal", False) for part in model.modules())
    return text_network(model, freezing=not is_decoder)


def _is_timms(folder: Path) -> bool:
    try:
        return "pretrained_cfg" in json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"{folder} holds no model, as its config.json cannot be read: {error}",
            "Name a folder that transformers or timm saved, or a model on the hub.",
        ) from error


def _download(name: str) -> Path:
    """In a process of its own: the client starts threads, and the fork server must have none."""
    command = [sys.executable, "-m", "assay.sources.suites.download", name]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise UserError(
            f"cannot download the model {name}: {cause}",
            "Check its name and the network, or name a folder. `--suite models` needs no download.",
        )
    return Path(done.stdout.strip())
