# Runs project_name on a timer.
#   dora run dataflow.yml
nodes:
  - id: "project_name"
    path: main.py
    inputs:
      tick: dora/timer/millis/100
    outputs: [count]
