dora_layer(base)
