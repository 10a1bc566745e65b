dora_layer(cli SOURCES command.c config.c console.c guard.c main.c run.c runtime.c summary.c
  supervisor.c USES operator supervisor)
