# project_name: a talker sends three numbers, and a listener prints them until the talker ends.
#   dora run dataflow.yml
nodes:
  - id: talker
    path: talker.py
    inputs:
      tick: dora/timer/millis/100
    outputs: [number]

  - id: listener
    path: listener.py
    inputs:
      number: talker/number
