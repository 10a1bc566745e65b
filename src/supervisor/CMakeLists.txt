dora_layer(supervisor USES node dataflow control)
