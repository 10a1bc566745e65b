dora_layer(node USES channel message)
