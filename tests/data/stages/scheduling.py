"""A loop writes its result over a buffer whose other rows it has yet to read."""

from _model import define
from torch._inductor.scheduler import SchedulerNode

SchedulerNode.can_inplace = lambda self, read: True

planted = define("scheduling")
