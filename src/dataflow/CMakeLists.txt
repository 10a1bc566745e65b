dora_layer(dataflow
  SOURCES
    characters.c cycles.c dataflow.c describe.c fields.c inputs.c keys.c loader.c nodes.c
    numbers.c operators.c outputs.c pool.c problems.c source.c syntax.c timers.c tree.c variables.c wiring.c
    words.c
  USES base
  LIBRARIES dora_dep::yaml)
