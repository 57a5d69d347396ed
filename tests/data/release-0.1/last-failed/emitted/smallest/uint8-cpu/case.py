@case(lambda n, dtype: (torch.arange(n).to(dtype) + 3,), dtypes=(torch.float32, torch.uint8))
def smallest(x):
    return x.view(1, -1).expand(3, -1).contiguous().amin(1)
