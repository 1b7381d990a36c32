/*
 * npx and uvx, for a fence in which an MCP server that holds a secret starts through one of them.
 * Tools write to the usual caches, and npx prefers the project's packages and settings. So such a
 * server gets a cache that only it can open. For anybody else this is the real program.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/code.h"
#include "automaton/pattern.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/exit.h"
#include "base/path.h"
#include "base/trust.h"
#include "clients/clients.h"
#include "host/own_files.h"
#include "host/query.h"
#include "policy/resolve/lend_clients.h"

#define FOLDER_VARIABLE "ENVFENCE_SERVER_FOLDER"

static char *find_real(const char *name)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *own = realpath("/proc/self/exe", NULL);

    ef_command_look_up(name, EF_SUBJECT_CALLER, &paths);
    for (size_t i = 0; own && i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);

        if (real && strcmp(real, own) != 0)
            return ef_strdup(paths.items[i]);
    }
    return NULL;
}

static void set_below(const char *name, const char *folder, const char *below)
{
    EF_FREE char *path = ef_format("%s/%s", folder, below);

    setenv(name, path, true);
}

static void isolate_npx(const char *folder, struct ef_strings *words)
{
    EF_FREE char *clients = ef_own_file_find("clients");
    EF_FREE char *prefix = ef_format("--prefix=%s", folder);
    EF_FREE char *cache = ef_format("--cache=%s/npm", folder);
    EF_FREE char *shell = ef_format("--script-shell=%s/npx-sh", clients ? clients : "");

    ef_strings_add(words, prefix);
    ef_strings_add(words, cache);
    ef_strings_add(words, shell);
    setenv(FOLDER_VARIABLE, folder, true);
}

/* uv takes the first Python on PATH, which must not be one that a tool has put there. */
static void isolate_uvx(const char *folder)
{
    EF_FREE char *path = ef_path_with_roots_first(getenv("PATH"), true);

    set_below("UV_CACHE_DIR", folder, "uv");
    set_below("UV_TOOL_DIR", folder, "tools");
    set_below("UV_PYTHON_INSTALL_DIR", folder, "python");
    setenv("PATH", path, true);
}

static int become(const char *path, char *const *words)
{
    EF_FREE char *shown = ef_escape_text(basename(*words));

    errno = ENOENT;
    if (path)
        execv(path, words);

    int status = errno == ENOENT ? EF_EXIT_NOT_FOUND : EF_EXIT_CANNOT_RUN;

    ef_say("cannot run '%s': %m", shown);
    return status;
}

int ef_client_launcher(char **argv)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
    EF_FREE char *real = find_real(basename(*argv));
    EF_FREE char *folders = ef_servers_folder();
    EF_FREE char *name = ef_code_cache_name(argv);
    EF_FREE char *folder = ef_format("%s/%s", folders ? folders : "", name);
    bool is_server = ef_query_holds_under() && access(folder, F_OK) == 0;

    ef_strings_add(&words, real ? real : *argv);
    if (is_server && strcmp(basename(*argv), "npx") == 0)
        isolate_npx(folder, &words);
    else if (is_server)
        isolate_uvx(folder);
    while (*++argv)
        ef_strings_add(&words, *argv);
    return become(real, words.items);
}

/* npm puts node_modules/.bin of the working folder, and of each above it, first on PATH. */
int ef_client_npx_shell(char **argv)
{
    EF_AUTO(ef_strings_clear) struct ef_strings kept = {0};
    EF_FREE char *path = ef_strdup(getenv("PATH") ? getenv("PATH") : "");
    const char *own = getenv(FOLDER_VARIABLE);

    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));) {
        if (!ef_pattern_matches("*/node_modules/.bin", folder) ||
            (own && ef_path_is_within(folder, own)))
            ef_strings_add(&kept, folder);
    }

    EF_FREE char *joined = ef_strings_join(&kept, ":");

    setenv("PATH", joined, true);
    *argv = "sh";
    return become("/bin/sh", argv);
}
