"""No fault: the tolerance is tighter than float32 allows."""

from _model import define

planted = define("drift", rtol=0, atol=1e-9)
