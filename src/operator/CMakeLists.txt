dora_layer(operator USES compat)
