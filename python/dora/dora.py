"""The name under which dora-rs also offers its native part."""

from ._node import Node
from ._run import build, run, start_runtime

__all__ = ["Node", "build", "run", "start_runtime"]
