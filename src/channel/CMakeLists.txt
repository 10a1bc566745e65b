dora_layer(channel USES os)
