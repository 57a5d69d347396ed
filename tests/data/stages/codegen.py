"""Scalar code is as wrong as vector code, and eager's kernel for the operator is a cure, as for a lowering."""

from _model import define
from torch._inductor.codegen import cpp

for overrides in (cpp.CppOverrides, cpp.CppVecOverrides):
    overrides.atan = staticmethod(overrides.tanh)

planted = define("codegen")
