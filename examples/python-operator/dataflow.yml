# Two Python operators in one process. Try --hot-reload, with a slower timer and an edit to show.py.
nodes:
  - id: host
    operators:
      - id: count
        python: count.py
        inputs:
          tick: dora/timer/millis/20
        outputs: [number]

      - id: show
        python: show.py
        inputs:
          number: host/count/number
