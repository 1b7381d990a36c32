/*
 * Projects commit files with a hidden name, such as a `.env` of defaults. git has to read, replace
 * and delete those, and would give their contents to any tool that asked. So a file that git can
 * reproduce from inside the fence is made the fence's own, as if a tool had written it.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

struct ef_committed {
    struct ef_committed_file {
        const char *path;
        char *bytes;
        size_t size;
    } * files;
    size_t count;
};

void ef_committed_clear(struct ef_committed *committed);

/* Before entering the fence: reads the files that may be such. `paths` must outlive the result. */
void ef_committed_read(const struct ef_strings *paths, struct ef_committed *committed);

/* After entering it, and before the exec. */
int ef_committed_adopt(const struct ef_committed *committed, struct ef_error *error);
