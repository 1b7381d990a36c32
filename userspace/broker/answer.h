/* The answers that the broker makes itself. */
#pragma once

#include "broker/client.h"

/*
 * Sends the sentence, where clients show it: in the status line, and as plain text or, if `accept`
 * asks for it, as JSON. The connection is to be closed afterwards.
 */
void ef_answer_send(const struct ef_client_connection *client, int status, const char *accept,
                    const char *sentence);

/* Makes an event of it, which `envfence why` shows. */
void ef_answer_report(const char *sentence);
