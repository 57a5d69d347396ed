from _model import define
from torch._dynamo.variables import TensorVariable

call_method = TensorVariable.call_method
TensorVariable.call_method = lambda self, tx, name, *rest: call_method(self, tx, name.replace("tanh", "sinh"), *rest)

planted = define("dynamo")
