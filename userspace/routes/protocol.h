/*
 * How the stand-ins for ssh, gpg and git's credential helper call the broker. They ask the proxy
 * for a tunnel to EF_CALL_PORT, so that a sandbox's own proxy can carry the call too. The caller
 * sends a frame with the call in JSON, and then those of its input. The broker answers with frames.
 *
 *     {"call": "ssh", "host", "user", "port", "identity", "command", "is_subsystem", "protocol"}
 *     {"call": "sign", "format": "openpgp" or "ssh", "key", "public_key"}
 *     {"call": "credential", "protocol", "host", "path", "username"}
 *
 * With "report": true, a call that is declined makes an event.
 */
#pragma once

#include <stdint.h>

#define EF_BROKER_VARIABLE "ENVFENCE_BROKER" /* its address, which no sandbox replaces */
#define EF_CALL_PORT 1
#define EF_CALL_HOST "envfence.invalid" /* for a call that is about no host */
#define EF_FRAME_SIZE_MAX 32768

enum ef_channel {
    EF_CHANNEL_INPUT, /* an empty frame ends it */
    EF_CHANNEL_OUTPUT,
    EF_CHANNEL_ERROR,
    EF_CHANNEL_STATUS,   /* one byte. It is the last frame */
    EF_CHANNEL_ACCEPTED, /* the first of an answer. Only then is the input sent */
    EF_CHANNEL_DECLINED, /* instead of that, with a sentence. The caller may try by itself */
    EF_CHANNEL_CALL,
};

struct ef_frame {
    uint16_t channel;
    uint16_t size;
    char bytes[EF_FRAME_SIZE_MAX];
};

#define EF_FRAME_HEAD_SIZE 4
