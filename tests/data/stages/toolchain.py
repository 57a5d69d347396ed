"""It fails under CXX=miscompiler.sh."""

from _model import define

planted = define("toolchain")
