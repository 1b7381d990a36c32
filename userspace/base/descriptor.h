/* A descriptor marked EF_CLOSE is closed when its scope ends, unless ef_take_fd moves it out. */
#pragma once

#include "base/memory.h"

#define EF_CLOSE EF_AUTO(ef_close)

/* Closes `*fd` unless it is negative, sets it to -1, and leaves errno alone. */
void ef_close(int *fd);
int ef_take_fd(int *fd);

/* Closes every descriptor from `first` on, but for those in `kept`. Negative ones there are
 * ignored. */
void ef_close_all_but(int first, const int *kept, size_t count);
