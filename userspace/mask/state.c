#include "mask/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "host/state_folder.h"
#include "policy/load/load.h"

#define KEY_FILE EF_USERS_STATE_FOLDER "/key"
#define FOUND_FILE EF_USERS_STATE_FOLDER "/found" /* paths, each ending with a NUL */
#define FOUND_SIZE_MAX (4U << 20)

static bool read_key(const char *path, struct ef_stand_in_key *key)
{
    EF_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    struct ef_stand_in_key stored;

    if (read(fd, &stored, sizeof(stored)) != sizeof(stored))
        return false;
    *key = stored;
    return true;
}

void ef_state_make_key(struct ef_stand_in_key *key)
{
    if (getrandom(key, sizeof(*key), 0) != sizeof(*key))
        abort();
}

/* Of two runs that make a key at once, the first to link it wins, and both use that one. */
void ef_state_read_key(struct ef_stand_in_key *key)
{
    EF_FREE char *path = ef_path_at_home(KEY_FILE);

    if (read_key(path, key))
        return;
    ef_state_make_key(key);
    free(path);
    path = ef_state_prepare(basename(KEY_FILE));
    if (!path)
        return;

    EF_FREE char *draft = ef_format("%s.%d", path, getpid());

    if (ef_file_replace(draft, 0600, key, sizeof(*key)) == 0 && link(draft, path) < 0 &&
        !read_key(path, key))
        rename(draft, path);
    unlink(draft);
}

void ef_state_read_found(struct ef_strings *paths)
{
    EF_FREE char *path = ef_path_at_home(FOUND_FILE);
    EF_FREE char *bytes = NULL;
    size_t size = 0;

    if (!path || ef_file_read(AT_FDCWD, path, FOUND_SIZE_MAX, &bytes, &size) < 0)
        return;
    for (const char *at = bytes; at < bytes + size; at += strlen(at) + 1) {
        if (*at == '/')
            ef_strings_add(paths, at);
    }
}

void ef_state_add_found(const char *found)
{
    EF_FREE char *path = ef_state_prepare(basename(FOUND_FILE));
    EF_CLOSE int fd =
        path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600) : -1;

    ef_fd_write(fd, found, strlen(found) + 1);
}

void ef_state_replace_found(const struct ef_strings *paths)
{
    EF_FREE char *path = ef_state_prepare(basename(FOUND_FILE));
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&bytes, &size);

    for (size_t i = 0; i < paths->count; i++)
        fwrite(paths->items[i], 1, strlen(paths->items[i]) + 1, out);
    if (fclose(out) == 0 && path)
        ef_file_replace(path, 0600, bytes, size);
}
