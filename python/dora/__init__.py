"""The Python interface of dora-c, a dataflow runtime for robots.

from dora import Node

node = Node()
for event in node:
    if event["type"] == "INPUT":
        node.send_output("echo", event["value"], event["metadata"])
"""

from ._convert import to_numpy
from ._native import VERSION as _VERSION
from ._native import SampleBuffer
from ._node import Node
from ._run import run, start_runtime
from ._sample import SampleHandler
from ._status import DoraStatus

__all__ = [
    "DoraStatus",
    "Node",
    "SampleBuffer",
    "SampleHandler",
    "run",
    "start_runtime",
    "to_numpy",
]
__author__ = "The dora-c authors"
__version__ = _VERSION

from . import dora as dora
