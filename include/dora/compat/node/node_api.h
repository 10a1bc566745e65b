/* "node_api.h", as programs spell it that were built in the source tree of dora-rs. */
#include "../node_api.h"
