dora_layer(node
  SOURCES control.c event.c histogram.c loan.c log.c node.c outputs.c receive.c reserve.c rounds.c
          send.c uuid.c wiring.c
  USES channel message)
