"""C nodes, built with the flags of `dora config`, beside Python ones."""

import datetime

import numpy as np

import dora
from harness import TESTS, wait_for_done


def test_a_node_written_for_dora_rs(flow):
    flow.compile("node", TESTS / "programs/compatible_node.c")
    flow.add("c", path="node", inputs={"in": "client/out"}, outputs=["out"])

    @flow.node(outputs=["out"], inputs={"in": "c/out"})
    def client(node):
        replies = []
        for data in (b"abc", b"", np.ones(2, np.int32), b"large" * 10_000):
            node.send_output("out", data)
            replies.append(next(node)["value"].to_numpy().tobytes())
        assert replies == [b"ABC", b"", b"", b"LARGE" * 10_000]

    run = flow.run()
    assert [line for line in run.printed("c") if not line.startswith("dora: ")] == [
        *("in 3 abc", "in 0 NULL", "in 0 NULL", "in 50000 large"),
        *("event 2", "event 0"),
    ]
    assert 'WARN   c: say "hi"' in run.text
    assert 'unknown output "other"' in run.warnings()[0]
    assert "no dataflow started it" in flow.command("./node").finish(3).text


def test_data_passes_through_c_unchanged_and_its_lines_are_live(flow):
    flow.compile("node", "-std=c11", "-pedantic", TESTS / "programs/forwarder.c")
    flow.add("c", path="node", inputs={"in": "client/out"}, outputs=["out"])

    @flow.node(outputs=["out"], inputs={"in": "c/out"})
    def client(node):
        from hypothesis import given

        from arrow_strategies import arrays, assert_same, seeded

        wait_for_done("printing")
        metadata = {"b": False, "i": 1, "f": 2.0, "s": "x", "l": [1], "m": [0.5], "n": ["a"]}
        metadata["timestamp"] = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc)
        image = np.arange(24, dtype=np.uint16).reshape(2, 3, 4)
        node.send_output("out", image, metadata)
        event = next(node)
        assert np.array_equal(dora.to_numpy(event), image)
        assert event["metadata"] == metadata

        @seeded(150)
        @given(arrays())
        def check(sent):
            node.send_output("out", sent)
            assert_same(next(node)["value"], sent)

        check()

    run = flow.start()
    run.wait_for("c: forwarding")
    (flow.folder / "printing.done").touch()
    run.finish()
