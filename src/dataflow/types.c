/* Type annotations. */
#include "dataflow/stages.h"

void types_check(struct loader *loader)
{
    (void)loader;
}
