"""Tests the node with no dataflow. Run it with `python3 -m unittest`, or with pytest."""

import unittest

from main import main

from dora.testing import MockNode


class TestMain(unittest.TestCase):
    def test_it_counts_ticks_and_nothing_else(self) -> None:
        node = MockNode([("tick", None), ("other", None), ("tick", None)])
        main(node)
        assert [data.tolist() for data in node.outputs["count"]] == [[1], [2]]
