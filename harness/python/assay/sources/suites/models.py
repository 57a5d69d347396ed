"""Real architectures in small configurations with random weights, so that nothing is downloaded."""

import torch

from assay.protocol.messages import LoadSuite
from assay.sources.base import SuiteOptions, Test
from assay.sources.suites.libraries import library
from assay.sources.suites.networks import Network, NetworkTest, picture_network, text_network


def preload(_request: LoadSuite, _options: SuiteOptions) -> None:
    library("transformers.models.bert.modeling_bert")
    library("transformers.models.gpt2.modeling_gpt2")
    library("timm")


def assay_tests(_device: str, _options: SuiteOptions) -> list[Test]:
    return [NetworkTest(f"models.{make.__name__}", make, make) for make in (bert, gpt2, resnet)]


def bert() -> Network:
    """Frozen, its embeddings check their indices inside a parallel region, as in pytorch#139954."""
    transformers = library("transformers")
    config = transformers.BertConfig(
        vocab_size=211,
        hidden_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=160,
        initializer_range=0.1,
    )
    return text_network(_with_random_norms(transformers.BertModel(config)), freezing=True)


def gpt2() -> Network:
    transformers = library("transformers")
    config = transformers.GPT2Config(
        vocab_size=211, n_embd=96, n_layer=2, n_head=4, initializer_range=0.1, bos_token_id=0, eos_token_id=0
    )
    return text_network(_with_random_norms(transformers.GPT2LMHeadModel(config)), freezing=False)


def resnet() -> Network:
    model = library("timm").create_model("resnet10t", channels=(24, 32, 40, 48), num_classes=11)
    return picture_network(_with_random_norms(model))


@torch.no_grad()
def _with_random_norms(model: torch.nn.Module) -> torch.nn.Module:
    """Biases and scales start as zeros and ones, behind which a dropped term or branch would hide."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.dim() == 1:
            tensor.uniform_(*((-0.3, 0.3) if name.endswith(("bias", "mean")) else (0.7, 1.3)))
    return model
