/* What `enable` tells of the fence before it asks: never a value. */
#pragma once

/*
 * Searches as `run` would from here, and prints what tools will get of each secret, and what will
 * need an `allow`. Fails if the command's policy does not load, which has then been explained.
 */
int ef_preview_print(const char *command);
