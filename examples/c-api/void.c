/* A whole simulator in plain C: five fixed nodes, a perfect radio, and Skyhop's routers.
 *
 * Node 0 sends to node 4. No neighbour of node 0 is closer to it, so the packet goes round:
 *
 *     1 - 2 - 3
 *     |        \
 *     0         4
 *
 *   cargo build --release -p skyhop-ffi
 *   cc -O2 -I rust-core/ffi/include examples/c-api/void.c target/release/libskyhop_ffi.a -lm
 *   ./a.out [PROTOCOL [PACKETS [PARAMETER VALUE]...]]
 */

#include <math.h>
#include <skyhop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum
{
    NODES = 5,
    MOST_SETTINGS = 8,
    MOST_EVENTS = 256,
    MOST_BYTES = 1024
};

static const SkyhopVector PLACES[NODES] = {{0, 0, 0},
                                           {-60, 220, 0},
                                           {130, 370, 0},
                                           {360, 300, 0},
                                           {400, 80, 0}};
static const double RANGE = 250;
static const double HOP_TIME = 0.001;

/* An action of node `from` that takes effect at `node` later. */
typedef struct
{
    double time;
    uint32_t from;
    uint32_t node;
    SkyhopAction action;
    uint8_t bytes[MOST_BYTES];
} Event;

static Event events[MOST_EVENTS];
static size_t waiting;
static long delivered;

/* What routers may ask. The context of each call is its node's place. */

static SkyhopFix
own_motion(void* place)
{
    const SkyhopFix fix = {*(const SkyhopVector*)place, {0, 0, 0}};
    return fix;
}

static bool
motion(void* place, uint32_t node, double time, SkyhopFix* fix)
{
    (void)place, (void)time;
    *fix = own_motion((void*)&PLACES[node]);
    return true;
}

static bool
planned(void* place, uint32_t node, double time, SkyhopVector* position)
{
    (void)place, (void)time;
    *position = PLACES[node];
    return true;
}

static bool
relays(void* place, uint32_t node, bool* answer)
{
    (void)place;
    *answer = true;
    return node < NODES;
}

static double
energy(void* place)
{
    (void)place;
    return 1;
}

static uint32_t
queue_length(void* place)
{
    (void)place;
    return 0;
}

static SkyhopCall
call_to(uint32_t node, double now)
{
    static const SkyhopHost host = {own_motion, motion, planned, relays, energy, queue_length};
    const SkyhopCall call = {node, now, &host, (void*)&PLACES[node]};
    return call;
}

static void
schedule(double time, uint32_t from, uint32_t node, const SkyhopAction* action)
{
    if (waiting == MOST_EVENTS || action->bytes.size > MOST_BYTES)
    {
        abort();
    }
    Event* event = &events[waiting++];
    event->time = time;
    event->from = from;
    event->node = node;
    event->action = *action;
    /* The action's own bytes last only until the next call. */
    memcpy(event->bytes, action->bytes.data, action->bytes.size);
}

static void
transmit(const SkyhopCall* call, const SkyhopAction* action)
{
    const SkyhopVector here = PLACES[call->node];
    for (uint32_t node = 0; node < NODES; node++)
    {
        const bool wanted = action->neighbour == SkyhopNoNode || action->neighbour == node;
        if (wanted && node != call->node &&
            hypot(PLACES[node].x - here.x, PLACES[node].y - here.y) <= RANGE)
        {
            schedule(call->now + HOP_TIME, call->node, node, action);
        }
    }
}

/* Every call into a node is followed by this. */
static void
carry_out(SkyhopNetwork* network, const SkyhopCall* call)
{
    SkyhopAction action;
    while (skyhop_network_poll(network, &action))
    {
        switch (action.kind)
        {
        case SKYHOP_ACTION_KIND_FORWARD:
            if (action.packet.serial == 0)
            {
                printf("%u -> %u %s\n", call->node, action.neighbour, action.mode);
            }
            transmit(call, &action);
            break;
        case SKYHOP_ACTION_KIND_CONTROL:
            transmit(call, &action);
            break;
        case SKYHOP_ACTION_KIND_WAKE:
            schedule(call->now + action.after, call->node, call->node, &action);
            break;
        case SKYHOP_ACTION_KIND_DELIVER:
            delivered++;
            break;
        default: /* This radio has no queue to recall frames from. */
            break;
        }
    }
}

static void
handle(SkyhopNetwork* network, const Event* event)
{
    const SkyhopCall call = call_to(event->node, event->time);
    const SkyhopAction* action = &event->action;
    const SkyhopBytes bytes = {event->bytes, action->bytes.size};
    const bool data = action->kind == SKYHOP_ACTION_KIND_FORWARD;
    if (action->kind == SKYHOP_ACTION_KIND_WAKE)
    {
        skyhop_node_wake(network, &call, action->token);
    }
    else if (data)
    {
        skyhop_node_receive_packet(network, &call, event->from, &action->packet, bytes);
    }
    else
    {
        skyhop_node_receive_control(network, &call, event->from, bytes);
    }
    carry_out(network, &call);
    if (action->neighbour != SkyhopNoNode)
    {
        const SkyhopCall sender = call_to(event->from, event->time);
        skyhop_node_link(
            network, &sender, event->node, true, 1, HOP_TIME, data ? &action->packet : NULL);
        carry_out(network, &sender);
    }
}

static void
run_until(SkyhopNetwork* network, double time)
{
    while (waiting > 0)
    {
        size_t first = 0;
        for (size_t i = 1; i < waiting; i++)
        {
            first = events[i].time < events[first].time ? i : first;
        }
        if (events[first].time > time)
        {
            return;
        }
        const Event event = events[first];
        events[first] = events[--waiting];
        handle(network, &event);
    }
}

int
main(int argc, char* argv[])
{
    const char* protocol = argc > 1 ? argv[1] : "gpsr";
    const long packets = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    SkyhopEnvironment environment = skyhop_environment_default();
    environment.range = RANGE;
    SkyhopSetting settings[MOST_SETTINGS];
    size_t count = 0;
    for (int i = 3; i + 1 < argc && count < MOST_SETTINGS; i += 2)
    {
        settings[count++] = (SkyhopSetting){argv[i], argv[i + 1]};
    }
    char* error = NULL;
    SkyhopNetwork* network = skyhop_network_new(
        skyhop_registry_standard(), protocol, settings, count, &environment, &error);
    if (network == NULL)
    {
        fprintf(stderr, "%s\n", error);
        skyhop_string_free(error);
        return 2;
    }
    for (uint32_t node = 0; node < NODES; node++)
    {
        const SkyhopCall call = call_to(node, 0);
        skyhop_node_add(network, node, true, environment.seed);
        skyhop_node_switch_on(network, &call);
        carry_out(network, &call);
    }
    double now = 5;
    for (long serial = 0; serial < packets; serial++)
    {
        now += 0.1;
        run_until(network, now);
        const SkyhopCall call = call_to(0, now);
        const SkyhopPacket packet = {.destination = 4,
                                     .serial = (uint32_t)serial,
                                     .size = 512,
                                     .created = now,
                                     .previous = SkyhopNoNode};
        skyhop_node_originate(network, &call, &packet);
        carry_out(network, &call);
    }
    run_until(network, now + 5);
    printf("delivered %ld of %ld\n", delivered, packets);
    skyhop_network_free(network);
    return 0;
}
