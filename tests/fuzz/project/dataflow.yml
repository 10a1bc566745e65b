# A seed with the parts of the format that the examples leave out.
x-logs: &logs {min_log_level: info, max_log_size: 1MB, max_rotated_files: 2}
env: {MODE: "${MODE:-slow}"}
exit_with: driver
type_rules: [{from: std/core/v1/Float32, to: robot/v1/Speed}]
nodes:
  - id: planner
    <<: *logs
    git: planner.git
    tag: v1
    path: planner
    build: |
      make "all of it"
    cpu_affinity: [0]
    deploy: {machine: arm, labels: {gpu: true}}
    inputs: {tick: dora/timer/hz/2.5, logs: dora/logs/warn/driver}
    outputs: [speed, sound, text]
    send_stdout_as: text
    output_types:
      speed: std/core/v1/Float32
      sound: std/media/v1/AudioFrame[sample_type=f32]
    output_metadata: {sound: [rate]}
    pattern: service-client
  - id: driver
    path: driver/main.py
    inputs: {speed: {source: planner/speed, queue_policy: lossless}}
    outputs: [load]
  - id: filter
    module: filter.yml
    params: {window: 5}
    inputs: {raw: driver/load}
  - id: old
    custom: {run: show --all, envs: {A: 007}, inputs: {/load: filter/smooth}}
  - id: host
    operators:
      - id: listen
        python: {source: listen.py, conda_env: audio}
        inputs: {sound: planner/sound}
        input_types: {sound: "std/media/v1/AudioFrame[sample_type=f32]"}
