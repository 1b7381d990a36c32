/*
 * `run`'s side of the broker. `run` holds the port and the CA. The watcher starts the broker when a
 * client first connects, and again after it has died.
 */
#pragma once

#include <poll.h>

#include "mask/masks.h"

struct ef_brokering {
    struct ef_masks *masks;
    int listener;         /* -1 if there is nothing to send */
    json_t *lasting;      /* the part of the broker's settings that no change to a file touches */
    json_t *hosts;        /* for which the CA is valid */
    bool has_plain_proxy; /* clients send plain HTTP here too */
    bool has_ssh;
    bool lacks_hosts; /* that were allowed since the start, and that clients would not bring here */
    int channel;      /* to the broker that is running, or -1 */
    pid_t broker;
    int64_t started; /* in nanoseconds */
};

#define EF_NO_BROKERING ((struct ef_brokering){.listener = -1, .channel = -1})

void ef_brokering_clear(struct ef_brokering *brokering);

/* Before the policy is compiled. */
void ef_brokering_add_rules(const struct ef_masks *masks, const struct ef_policy *policy,
                            struct ef_policy *found);

/*
 * Once the copies are mounted. Sets `variables` to the entries that lead clients to the broker, or
 * leaves it NULL if there is nothing to send. `command` is the fence's first process.
 */
int ef_brokering_open(struct ef_brokering *brokering, pid_t command, json_t **variables,
                      struct ef_error *error);

/* After a change to the policy's `send` lines. */
void ef_brokering_extend(struct ef_brokering *brokering);

/* What the watcher waits for, and what it then calls. The second also passes on new credentials. */
struct pollfd ef_brokering_wait(const struct ef_brokering *brokering);
void ef_brokering_attend(struct ef_brokering *brokering, bool has_woken);
