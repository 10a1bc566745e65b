# A C++ node measures the images of a Python one, and ends when they do.
nodes:
  - id: camera
    path: camera.py
    outputs: [image]

  - id: brightness
    build: make --silent
    path: build/brightness
    inputs:
      image:
        source: camera/image
        queue_policy: lossless
