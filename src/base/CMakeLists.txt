dora_layer(base SOURCES error.c level.c memory.c names.c suggest.c text.c units.c)
