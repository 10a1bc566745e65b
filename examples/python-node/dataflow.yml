# Two Python nodes: one sends a few readings and exits, and the other ends when they do.
nodes:
  - id: sensor
    path: sensor.py
    inputs:
      tick: dora/timer/millis/20
    outputs: [ranges]

  - id: monitor
    path: monitor.py
    inputs:
      ranges: sensor/ranges
