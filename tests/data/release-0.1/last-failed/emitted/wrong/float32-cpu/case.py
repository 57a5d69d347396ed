@case(lambda n, dtype: (torch.ones(n),))
def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2
