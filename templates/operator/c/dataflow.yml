# Runs the operator project_name on a timer.
#   dora run dataflow.yml
nodes:
  - id: "project_name"
    operator:
      build: make --silent
      shared-library: build/project_name
      inputs:
        tick: dora/timer/millis/100
      outputs: [count]
