"""Finds the red ball in each frame, and sends how far it is from the frame's centre."""

import numpy as np

import dora

node = dora.Node()
for event in node:
    if event["type"] != "INPUT":
        continue
    # A view of the memory that the camera drew in: height, width and colour.
    image = dora.to_numpy(event)
    height, width, _ = image.shape
    rows, columns = np.nonzero(image[:, :, 0] > image[:, :, 1])
    if rows.size > 0:
        offset = np.array([columns.mean() - width / 2, rows.mean() - height / 2])
        # The metadata says where the camera pointed when it took this frame.
        node.send_output("ball", offset, event["metadata"])
