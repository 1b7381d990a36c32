#include "broker/ssh.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "broker/programs.h"
#include "broker/rules.h"
#include "policy/target.h"

#define WORD_BYTES EF_HOST_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define REPOSITORY_BYTES WORD_BYTES "/~+@%"

/* The user's configuration may put a host or a user into a command line, with %h and %r. */
static bool is_word(const char *text)
{
    return *text != '-' && strlen(text) < EF_HOST_SIZE && text[strspn(text, WORD_BYTES)] == '\0';
}

/* Only the user can put a link there, so it is the path as written that has to lie in the folder.
 */
char *ef_ssh_find_key(const char *path)
{
    EF_FREE char *folder = ef_path_at_home(".ssh/");

    if (!folder || strncmp(path, folder, strlen(folder)) != 0 || strstr(path, "/..") ||
        strpbrk(path, "%$\n"))
        return NULL;
    return realpath(path, NULL);
}

/* Returns the command as the broker writes it, or NULL if it is none of git's or LFS's. */
static char *make_git_command(const char *command)
{
    static const char *const programs[] = {"git-upload-pack", "git-receive-pack",
                                           "git-upload-archive", "git-lfs-authenticate",
                                           "git-lfs-transfer"};

    for (size_t i = 0; i < EF_COUNT(programs); i++) {
        size_t length = strlen(programs[i]);

        if (strncmp(command, programs[i], length) != 0 || command[length] != ' ')
            continue;

        bool is_quoted = command[length + 1] == '\'';
        const char *path = command + length + 1 + is_quoted;
        size_t path_length = strspn(path, REPOSITORY_BYTES);
        const char *rest = path + path_length + (is_quoted && path[path_length] == '\'');
        bool is_lfs = strstr(programs[i], "lfs");

        if (path_length == 0 || *path == '-' || (is_quoted && path[path_length] != '\'') ||
            (is_lfs ? strcmp(rest, " download") != 0 && strcmp(rest, " upload") != 0
                    : *rest != '\0'))
            return NULL;
        return ef_format(is_quoted ? "%s '%.*s'%s" : "%s %.*s%s", programs[i], (int)path_length,
                         path, rest);
    }
    return NULL;
}

/* Returns whether a `send @ssh` line names the host, and leaves that line's user in `target`. */
static bool is_allowed(const json_t *settings, const json_t *call, struct ef_target *target)
{
    const char *user = ef_json_string(call, "user");
    unsigned port = (unsigned)ef_json_number(call, "port");
    const json_t *text = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(json_object_get(settings, "services"), "@ssh"), index,
                        text) {
        if (!ef_target_parse(json_string_value(text), target) &&
            ef_target_has_host(target, ef_json_string(call, "host")) &&
            (!*target->user || !*user || strcmp(user, target->user) == 0) &&
            (!target->port || target->port == port))
            return true;
    }
    return false;
}

static void add_option(struct ef_strings *command, const char *option, const char *value)
{
    if (value && *value) {
        ef_strings_add(command, option);
        ef_strings_add(command, value);
    }
}

/* Nothing may lead back from the server to the agents, nor to a socket that a tool could have made.
 */
static void add_fixed_options(struct ef_strings *command)
{
    static const char *const options[] = {
        "BatchMode=yes",           "ForwardAgent=no",    "ForwardX11=no",
        "ClearAllForwardings=yes", "Tunnel=no",          "GSSAPIDelegateCredentials=no",
        "PermitLocalCommand=no",   "RemoteCommand=none", "ControlPath=none",
        "EscapeChar=none",         "RequestTTY=no",      "SendEnv=GIT_PROTOCOL"};

    for (size_t i = 0; i < EF_COUNT(options); i++)
        add_option(command, "-o", options[i]);
}

/* A forge offers more than git over SSH: GitLab prints a new token for `personal_access_token`. */
char *ef_ssh_serve(struct ef_client_connection *client, const json_t *settings, const json_t *call)
{
    EF_AUTO(ef_strings_clear) struct ef_strings command = {0};
    const char *host = ef_json_string(call, "host");
    const char *user = ef_json_string(call, "user");
    long long port = ef_json_number(call, "port");
    EF_FREE char *port_text = port > 0 ? ef_format("%lld", port) : NULL;
    EF_FREE char *identity = ef_ssh_find_key(ef_json_string(call, "identity"));
    bool is_subsystem = json_is_true(json_object_get(call, "is_subsystem"));
    EF_FREE char *remote = NULL;
    struct ef_target allowed;

    if (!*host || !is_word(host) || !is_word(user))
        return ef_strdup("The broker logs in only where the host and the user are plain words.");
    if (is_allowed(settings, call, &allowed)) {
        remote = ef_strdup(ef_json_string(call, "command"));
        user = *user ? user : allowed.user;
    } else if (!is_subsystem && (!*user || strcmp(user, "git") == 0)) {
        remote = make_git_command(ef_json_string(call, "command"));
        user = "git";
    }
    if (!remote) {
        EF_FREE char *target = ef_format("%s%s%s", ef_json_string(call, "user"),
                                         *ef_json_string(call, "user") ? "@" : "", host);
        EF_FREE char *remedy = ef_rules_remedy(settings, "@ssh", target);

        return ef_format(
            "The SSH keys serve only git's commands as the user git, and not a log-in at %s.%s",
            target, remedy);
    }
    ef_strings_add(&command, "ssh");
    add_fixed_options(&command);
    add_option(&command, "-l", user);
    add_option(&command, "-p", port_text);
    add_option(&command, "-i", identity);
    add_option(&command, "-o", identity ? "IdentitiesOnly=yes" : NULL);
    if (is_subsystem)
        ef_strings_add(&command, "-s");
    add_option(&command, "--", host);
    if (*remote)
        ef_strings_add(&command, remote);
    if (ef_frame_send(client, EF_CHANNEL_ACCEPTED, "", 0))
        ef_program_relay(client, command.items,
                         strcmp(ef_json_string(call, "protocol"), "version=2") == 0
                             ? "GIT_PROTOCOL=version=2"
                             : NULL,
                         -1, -1);
    return NULL;
}
