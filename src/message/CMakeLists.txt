dora_layer(message
  SOURCES array_export.c array_read.c array_write.c bits.c capnp.c layout.c message.c metadata.c
          metadata_access.c parameters.c
  USES base)
