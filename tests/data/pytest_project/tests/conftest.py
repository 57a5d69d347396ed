import pytest
import torch
from backends import off_by_one


@pytest.fixture
def wrong():
    return torch.compile(torch.sin, backend=off_by_one)
