dora_layer(operator SOURCES host.c native.c USES compat)
