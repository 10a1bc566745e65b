# Runs the operator project_name on a timer.
#   dora run dataflow.yml
nodes:
  - id: "project_name"
    operator:
      python: main.py
      inputs:
        tick: dora/timer/millis/100
      outputs: [count]
