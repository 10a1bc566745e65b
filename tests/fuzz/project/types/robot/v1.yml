types:
  Speed: {arrow: Float32}
  Wheels:
    arrow: Struct
    fields: [{name: left, type: Float32}, {name: right, type: Float32}]
