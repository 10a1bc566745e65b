import numpy as np

from dora import Node

node = Node()
for exposure_ms in (10, 20):
    image = np.full((480, 640), 5 * exposure_ms, np.uint8)
    node.send_output("image", image, {"exposure_ms": exposure_ms})
