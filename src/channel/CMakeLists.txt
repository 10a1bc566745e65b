dora_layer(channel SOURCES arena.c doorbell.c edge.c edge_reader.c edge_writer.c extents.c USES os)
