apiVersion: 1
name: driver
namespace: robot
runtime: python
entrypoint: main.py
inputs:
  speed: {type: robot/v1/Speed}
  brake: {required: false}
outputs:
  load: {type: robot/driver/v1/Load}
types:
  robot/driver/v1/Load: {arrow: Float64}
