/* A simulated camera that can pan and tilt, in front of a ball that moves in a circle.
 *
 * Places are in pixels of the scene, whose origin is the circle's centre. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <dora/dora.h>

enum { WIDTH = 640, HEIGHT = 480, FRAMES = 105, BALL_RADIUS = 20, CIRCLE_RADIUS = 100 };

static const double RADIANS_PER_FRAME = 0.03;
/* The share of the way to its aim that the camera turns in one frame. */
static const double AGILITY = 0.25;

struct point {
    double x, y;
};

struct pixel {
    uint8_t red, green, blue;
};

struct camera {
    struct point view; /* the place at the centre of the image */
    struct point aim;
    int frame;
    dora_metadata *metadata;
};

static void draw(const struct camera *camera, struct pixel *image)
{
    static const struct pixel ball = {230, 40, 30};
    static const struct pixel grass = {40, 140, 60};
    double angle = camera->frame * RADIANS_PER_FRAME;
    double ball_x = CIRCLE_RADIUS * cos(angle) - camera->view.x + WIDTH / 2.0;
    double ball_y = CIRCLE_RADIUS * sin(angle) - camera->view.y + HEIGHT / 2.0;

    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double dx = x - ball_x;
            double dy = y - ball_y;
            *image++ = dx * dx + dy * dy < BALL_RADIUS * BALL_RADIUS ? ball : grass;
        }
    }
}

/* Draws straight into shared memory, so that the frame is never copied. */
static int send_frame(dora_node *node, struct camera *camera)
{
    camera->view.x += AGILITY * (camera->aim.x - camera->view.x);
    camera->view.y += AGILITY * (camera->aim.y - camera->view.y);
    const double view[] = {camera->view.x, camera->view.y};
    int rc = dora_metadata_set_floats(camera->metadata, "view", view, 2);
    if (rc < 0)
        return rc;

    const dora_array layout = {.type = DORA_UINT8, .dimensions = 3, .shape = {HEIGHT, WIDTH, 3}};
    dora_loan *loan;
    rc = dora_loan_array(node, "image", &layout, &loan);
    if (rc < 0)
        return rc;
    draw(camera, dora_loan_data(loan));
    camera->frame++;
    return dora_loan_send(loan, camera->metadata);
}

static int take_aim(struct camera *camera, const dora_event *event)
{
    dora_array aim;
    int rc = dora_event_array(event, &aim);
    if (rc == DORA_OK && aim.type == DORA_FLOAT64 && aim.count == 2) {
        const double *place = aim.data;
        camera->aim = (struct point){place[0], place[1]};
    }
    return rc;
}

static int film(dora_node *node, struct camera *camera)
{
    int rc = DORA_OK;
    while (rc == DORA_OK && camera->frame < FRAMES) {
        dora_event *event;
        rc = dora_node_next(node, DORA_FOREVER, &event);
        if (rc < 0)
            break;
        if (dora_event_is_input(event, "tick"))
            rc = send_frame(node, camera);
        else if (dora_event_is_input(event, "aim"))
            rc = take_aim(camera, event);
        dora_event_free(event);
    }
    return rc == DORA_E_ENDED ? DORA_OK : rc;
}

int main(void)
{
    struct camera camera = {.metadata = dora_metadata_new()};
    dora_node *node = NULL;
    int rc = camera.metadata != NULL ? dora_node_open(&node) : DORA_E_NO_MEMORY;
    if (rc == DORA_OK)
        rc = film(node, &camera);
    if (rc < 0)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    dora_metadata_free(camera.metadata);
    return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
