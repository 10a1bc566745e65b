/* Works out where the ball is in the scene, and aims the camera there. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <dora/dora.h>

enum { SIGHTINGS_PER_REPORT = 15 };

static int follow(dora_node *node, const dora_event *event)
{
    dora_array sighting;
    const double *view;
    size_t view_count;
    int rc = dora_event_array(event, &sighting);
    if (rc == DORA_OK)
        rc = dora_metadata_get_floats(dora_event_metadata(event), "view", &view, &view_count);
    if (rc != DORA_OK)
        return rc;
    if (sighting.type != DORA_FLOAT64 || sighting.count != 2 || view_count != 2)
        return dora_node_log(node, DORA_LOG_WARN, "ignoring a sighting that is not an x and a y");

    const double *offset = sighting.data;
    const double ball[] = {view[0] + offset[0], view[1] + offset[1]};
    if (dora_event_sequence(event) % SIGHTINGS_PER_REPORT == 1)
        printf("ball at (%4.0f, %4.0f), camera at (%4.0f, %4.0f): %3.0f pixels off centre\n",
               ball[0], ball[1], view[0], view[1], hypot(offset[0], offset[1]));

    const dora_array aim = {.type = DORA_FLOAT64, .data = ball, .count = 2};
    return dora_send_array(node, "aim", &aim, NULL);
}

int main(void)
{
    dora_node *node = NULL;
    int rc = dora_node_open(&node);
    while (rc == DORA_OK) {
        dora_event *event;
        rc = dora_node_next(node, DORA_FOREVER, &event);
        if (rc < 0)
            break;
        if (dora_event_is_input(event, "ball"))
            rc = follow(node, event);
        dora_event_free(event);
    }
    if (rc != DORA_E_ENDED)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return rc == DORA_E_ENDED ? EXIT_SUCCESS : EXIT_FAILURE;
}
