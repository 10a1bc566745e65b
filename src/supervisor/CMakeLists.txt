dora_layer(supervisor
  SOURCES barrier.c build.c child.c connection.c environment.c log.c member.c operators.c
          process.c program.c reload.c report.c result.c stragglers.c supervisor.c wire.c
  USES node dataflow control)
