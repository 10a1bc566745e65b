module: {name: filter, inputs: [raw], inputs_optional: [reset], outputs: [smooth]}
build: make
nodes:
  - id: mean
    path: mean.py
    args: --window ${_param.window}
    inputs: {raw: _mod/raw, reset: {source: _mod/reset, queue_size: 1}}
    outputs: [smooth]
