#include "launch/escape_warning.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "policy/lint/escape_sockets.h"
#include "policy/match.h"

#define TABLE_SIZE_MAX (64U << 20)

static bool is_open(const struct ef_image *image, const char *socket)
{
    enum ef_path_access access = ef_tables_match_path(image->tables, socket)->access;

    return access == EF_PATH_SHOWN || access == EF_PATH_UNNAMED;
}

/*
 * Whether a server listens at `socket`: one that has ended, such as tmux, leaves its file behind.
 * `table` is /proc/net/unix, where each line ends with a socket's address.
 */
static bool is_bound(const char *table, const char *socket)
{
    EF_FREE char *real = realpath(socket, NULL);
    EF_FREE char *ending = ef_format("%s\n", socket);
    EF_FREE char *real_ending = ef_format("%s\n", real ? real : socket);

    return strstr(table, ending) || strstr(table, real_ending);
}

void ef_escape_warning_print(const struct ef_image *image)
{
    EF_AUTO(ef_strings_clear) struct ef_strings sockets = ef_escape_sockets_in_reach();
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    EF_FREE char *table = NULL;

    if (sockets.count == 0 ||
        ef_file_read(AT_FDCWD, "/proc/net/unix", TABLE_SIZE_MAX, &table, NULL) < 0)
        return;
    for (size_t i = 0; i < sockets.count; i++) {
        const char *name = ef_escape_socket_at(sockets.items[i])->name;

        if (is_open(image, sockets.items[i]) && is_bound(table, sockets.items[i]) &&
            (names.count == 0 || strcmp(names.items[names.count - 1], name) != 0))
            ef_strings_add(&names, name);
    }

    EF_FREE char *list = ef_strings_join(&names, ", ");

    if (names.count > 0)
        ef_say("warning: a tool can run commands outside the fence through %s; %s", list,
               ef_policy_seals(&image->policy) ? "a `show` line keeps that open"
                                               : "`-p sealed` closes that");
}
