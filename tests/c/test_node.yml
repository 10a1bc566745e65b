# The test sends to itself. `relay` is a second process of it, for an edge that waits.
nodes:
  - id: test
    path: test_node
    outputs: [out, exact, spare]
    inputs:
      in: {source: test/out, queue_size: 1000}
      spare: test/spare
      back: {source: relay/out, queue_size: 100000}
  - id: relay
    path: test_node
    outputs: [out]
    inputs:
      in: {source: test/exact, queue_policy: lossless, queue_size: 2}
