"""Fetches a model's settings and weights into the hub client's cache, and prints their folder."""

import importlib
import sys

from assay.model.errors import summarise

if __name__ == "__main__":
    try:
        # Weights in other formats are pickles, which can run code.
        wanted = ["config.json", "model*.safetensors", "model.safetensors.index.json"]
        print(importlib.import_module("huggingface_hub").snapshot_download(sys.argv[1], allow_patterns=wanted))
    except Exception as error:
        sys.exit(summarise(error))
