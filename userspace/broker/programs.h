/* Runs the real ssh, gpg and git outside the fence. No tool can have written or configured them. */
#pragma once

#include "broker/client.h"
#include "routes/protocol.h"

/* Before any thread starts: leaves on PATH only the system's folders that root alone can write. */
void ef_programs_prepare(void);

bool ef_frame_send(const struct ef_client_connection *client, enum ef_channel channel,
                   const void *bytes, size_t size);
bool ef_frame_receive(struct ef_client_connection *client, struct ef_frame *frame);

/* Returns what the command prints for this input, or NULL if it fails. The caller frees that. */
char *ef_program_ask(char *const *command, const char *input);

/*
 * Runs the command with the client's frames as its output and status. Its input is `input`, or if
 * that is -1, the client's too. A file in `extra` becomes its descriptor 3. `variable` may be NULL.
 */
void ef_program_relay(struct ef_client_connection *client, char *const *command,
                      const char *variable, int input, int extra);
