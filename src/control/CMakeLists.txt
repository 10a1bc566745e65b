dora_layer(control SOURCES installation.c lines.c loop.c paths.c request.c
  USES os LIBRARIES dora_dep::uv dora_dep::jansson)
