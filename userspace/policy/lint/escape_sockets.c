#include "policy/lint/escape_sockets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/memory.h"
#include "policy/path_pattern.h"

static const char runs[] = "runs any command outside the fence";
static const char as_root[] = "runs any command outside the fence, often as root";
static const char types[] = "can type into any window, a terminal's included";

static const struct ef_escape_socket escape_sockets[] = {
    {"$TMUX_TMPDIR/tmux-$UID/*", "a tmux server", runs, EF_ESCAPE_SERVER, false},
    {"/run/screen/S-*/*", "a screen session", runs, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/zellij/*/*", "a Zellij session", runs, EF_ESCAPE_SERVER, false},
    {"$CODEX_HOME/app-server-control/*", "Codex's daemon", runs, EF_ESCAPE_SERVER, false},
    {"/tmp/codex-daemon-$UID/*", "Codex's daemon", runs, EF_ESCAPE_SERVER, false},
    {"/tmp/cc-daemon-$UID/*/*", "Claude Code's daemon", runs, EF_ESCAPE_SERVER, false},
    {"/run/docker.sock", "Docker", as_root, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/docker.sock", "Docker", runs, EF_ESCAPE_SERVER, false},
    {"~/.docker/desktop/*.sock", "Docker Desktop", runs, EF_ESCAPE_SERVER, false},
    {"/run/podman/podman.sock", "Podman", as_root, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/podman/podman.sock", "Podman", runs, EF_ESCAPE_SERVER, false},
    {"/run/containerd/containerd.sock", "containerd", as_root, EF_ESCAPE_SERVER, false},
    {"/var/snap/lxd/common/lxd/unix.socket", "LXD", as_root, EF_ESCAPE_SERVER, false},
    {"/var/lib/incus/unix.socket", "Incus", as_root, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/systemd/private", "the user's systemd", runs, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/systemd/io.systemd.Manager", "the user's systemd", runs, EF_ESCAPE_SERVER,
     true},
    {"$XDG_RUNTIME_DIR/bus", "the session bus",
     "leads to the keyring, and to the user's systemd, and so runs any command outside the fence",
     EF_ESCAPE_DESKTOP, false},
    {"$XDG_RUNTIME_DIR/emacs/*", "Emacs", runs, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/nvim.*", "Neovim", runs, EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/vscode-*.sock", "VS Code", "opens files and runs tasks outside the fence",
     EF_ESCAPE_SERVER, false},
    {"$XDG_RUNTIME_DIR/sway-ipc.*", "Sway", runs, EF_ESCAPE_SERVER, false},
    {"/run/WSL/*_interop", "WSL", "starts any Windows program, wsl.exe included", EF_ESCAPE_DESKTOP,
     false},
    {"/run/dbus/system_bus_socket", "the system bus", "runs what polkit permits outside the fence",
     EF_ESCAPE_SERVER, true},
    {"/run/systemd/private", "systemd", as_root, EF_ESCAPE_SERVER, true},
    {"/tmp/.X11-unix/X*", "the X server", types, EF_ESCAPE_DESKTOP, true},
    {"@/tmp/.X11-unix/X*", "the X server", types, EF_ESCAPE_DESKTOP, true},
};

/* Replaces the start of a text, if a whole part of the path is that word. */
static void replace_start(char **text, const char *word, const char *with)
{
    size_t length = strlen(word);

    if (with && strncmp(*text, word, length) == 0 && strchr("/", (*text)[length])) {
        EF_FREE char *old = *text;

        *text = ef_format("%s%s", with, old + length);
    }
}

/* Makes a pattern absolute: for the caller if `is_callers`, and else for any user. */
static char *make_absolute(const char *pattern, bool is_callers)
{
    static const char *const starts[][2] = {
        {"$TMUX_TMPDIR", "/tmp"},    {"$XDG_RUNTIME_DIR", "/run/user/$UID"},
        {"$CODEX_HOME", "~/.codex"}, {"~", "$HOME"},
        {"$HOME", "/home/*"},        {"/var/run", "/run"},
    };
    EF_FREE char *text = ef_strdup(pattern);
    EF_FREE char *user = is_callers ? ef_format("%u", getuid()) : ef_strdup("*");

    for (size_t i = 0; i < EF_COUNT(starts); i++) {
        const char *value = is_callers && starts[i][0][0] == '$' ? getenv(starts[i][0] + 1) : NULL;

        replace_start(&text, starts[i][0], value && *value == '/' ? value : starts[i][1]);
    }

    const char *uid = strstr(text, "$UID");

    return uid ? ef_format("%.*s%s%s", (int)(uid - text), text, user, uid + strlen("$UID"))
               : EF_TAKE(text);
}

/*
 * Whether each part of `path` can be that of `known`. `path` may be a folder above it, if allowed.
 */
static bool leads_to(const char *path, const char *known, bool may_be_folder)
{
    EF_FREE char *path_copy = ef_strdup(strcmp(path, "/") == 0 ? "" : path);
    EF_FREE char *known_copy = ef_strdup(known);
    char *paths = path_copy;
    char *knowns = known_copy;

    while (paths && knowns) {
        const char *part = strsep(&paths, "/");
        const char *known_part = strsep(&knowns, "/");

        if (!ef_pattern_matches(known_part, part) && !ef_pattern_covers(part, known_part))
            return false;
    }
    return !paths && (!knowns || may_be_folder);
}

static const struct ef_escape_socket *find(const char *pattern, bool may_be_folder)
{
    for (size_t i = 0; i < 2 * EF_COUNT(escape_sockets); i++) {
        EF_FREE char *path = make_absolute(pattern, i % 2);
        EF_FREE char *known = make_absolute(escape_sockets[i / 2].pattern, i % 2);

        if (leads_to(path, known, may_be_folder))
            return &escape_sockets[i / 2];
    }
    return NULL;
}

const struct ef_escape_socket *ef_escape_socket_at(const char *socket)
{
    EF_FREE char *pattern = ef_pattern_quote(socket);

    return find(pattern, false);
}

const struct ef_escape_socket *ef_escape_socket_under(const char *pattern)
{
    return find(pattern, true);
}

struct ef_strings ef_escape_sockets_in_reach(void)
{
    struct ef_strings sockets = {0};

    for (const struct ef_escape_socket *escape = escape_sockets;
         escape < escape_sockets + EF_COUNT(escape_sockets); escape++) {
        EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
        EF_FREE char *pattern = make_absolute(escape->pattern, true);
        struct stat file;

        if (!escape->is_everywhere)
            ef_path_glob(pattern, &found);
        for (size_t i = 0; i < found.count; i++) {
            const char *path = found.items[i];

            if (stat(path, &file) == 0 && S_ISSOCK(file.st_mode) && eaccess(path, W_OK) == 0 &&
                ef_escape_socket_at(path))
                ef_strings_add(&sockets, path);
        }
    }
    return sockets;
}
