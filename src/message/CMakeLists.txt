dora_layer(message USES base)
