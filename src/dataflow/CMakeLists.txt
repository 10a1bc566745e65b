dora_layer(dataflow USES base LIBRARIES dora_dep::yaml)
