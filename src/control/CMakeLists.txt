dora_layer(control USES os LIBRARIES dora_dep::uv dora_dep::jansson)
