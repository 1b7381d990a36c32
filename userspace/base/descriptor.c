#include "base/descriptor.h"

#include <errno.h>
#include <unistd.h>

void ef_close(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int ef_take_fd(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

void ef_close_all_but(int first, const int *kept, size_t count)
{
    for (unsigned from = (unsigned)first, next = 0; next != ~0U; from = next + 1) {
        next = ~0U;
        for (size_t i = 0; i < count; i++) {
            if (kept[i] >= (int)from && (unsigned)kept[i] < next)
                next = (unsigned)kept[i];
        }
        if (next > from)
            close_range(from, next - 1, 0);
    }
}
