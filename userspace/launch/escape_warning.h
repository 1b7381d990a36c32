/* What `run` says of the well-known sockets that its policy leaves open. */
#pragma once

#include "policy/image/image.h"

/* Prints one line, or nothing if it sees none. */
void ef_escape_warning_print(const struct ef_image *image);
