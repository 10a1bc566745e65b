dora_layer(compat SOURCES node_api.c USES node)
# The compatible headers carry no visibility marks, since programs also use their own copies.
set_target_properties(dora_compat PROPERTIES C_VISIBILITY_PRESET default)
