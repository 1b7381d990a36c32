/* ssh has the broker log in. What the broker does not do is left to the real ssh, which has no key.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "clients/call.h"
#include "clients/clients.h"
#include "host/own_files.h"

#define OPTIONS "+1246ab:c:e:fgi:kl:m:no:p:qstvxAB:CD:E:F:GI:J:KL:MNO:P:Q:R:S:TVw:W:XYy"
/* Forwarding, other settings than the user's, and what makes no connection */
#define OPTIONS_OF_REAL_SSH "DFGIJLMNOQRVWfw?"

/* A key that the tool can read is its own, and needs no broker. */
static bool take_identity(json_t *call, const char *written)
{
    EF_FREE char *path =
        strncmp(written, "~/", 2) == 0 ? ef_path_at_home(written + 2) : ef_strdup(written);
    EF_FREE char *users = ef_path_at_home(".ssh/");

    json_object_set_new(call, "identity", json_string(path ? path : ""));
    return path && users && strncmp(path, users, strlen(users)) == 0;
}

/* Any other setting is left out: the broker takes those of the user's own configuration. */
static bool take_setting(json_t *call, const char *setting)
{
    size_t length = strcspn(setting, "= ");
    const char *value = setting + length + strspn(setting + length, "= ");

    if (length == strlen("User") && strncasecmp(setting, "User", length) == 0)
        json_object_set_new(call, "user", json_string(value));
    if (length == strlen("Port") && strncasecmp(setting, "Port", length) == 0)
        json_object_set_new(call, "port", json_integer(strtol(value, NULL, 10)));
    return length != strlen("IdentityFile") || strncasecmp(setting, "IdentityFile", length) != 0 ||
           take_identity(call, value);
}

/* Returns false if this is a job for the real ssh. */
static bool take_options(json_t *call, int count, char **arguments, bool *has_input)
{
    for (int option; (option = getopt(count, arguments, OPTIONS)) >= 0;) {
        if (strchr(OPTIONS_OF_REAL_SSH, option) ||
            (option == 'i' && !take_identity(call, optarg)) ||
            (option == 'o' && !take_setting(call, optarg)))
            return false;
        if (option == 'l')
            json_object_set_new(call, "user", json_string(optarg));
        if (option == 'p')
            json_object_set_new(call, "port", json_integer(strtol(optarg, NULL, 10)));
        if (option == 's')
            json_object_set_new(call, "is_subsystem", json_true());
        *has_input &= option != 'n';
    }
    return true;
}

static void take_destination(json_t *call, const char *destination)
{
    bool is_url = strncmp(destination, "ssh://", strlen("ssh://")) == 0;
    const char *start = destination + (is_url ? strlen("ssh://") : 0);
    const char *sign = strrchr(start, '@');
    const char *host = sign ? sign + 1 : start;
    const char *colon = is_url ? strchrnul(host, ':') : host + strlen(host);

    if (sign)
        json_object_set_new(call, "user", json_stringn(start, (size_t)(sign - start)));
    if (*colon)
        json_object_set_new(call, "port", json_integer(strtol(colon + 1, NULL, 10)));
    json_object_set_new(call, "host", json_stringn(host, (size_t)(colon - host)));
}

/* Options may also follow the destination. */
static bool read_call(json_t *call, char **arguments, bool *has_input)
{
    int count = 0;

    while (arguments[count])
        count++;
    opterr = 0;
    if (!take_options(call, count, arguments, has_input) || optind >= count)
        return false;

    bool has_ended = strcmp(arguments[optind - 1], "--") == 0;

    take_destination(call, arguments[optind++]);
    if (!has_ended && !take_options(call, count, arguments, has_input))
        return false;

    EF_FREE char *command =
        ef_strings_join(&(struct ef_strings){arguments + optind, (size_t)(count - optind)}, " ");

    json_object_set_new(call, "protocol",
                        json_string(getenv("GIT_PROTOCOL") ? getenv("GIT_PROTOCOL") : ""));
    return json_object_set_new(call, "command", json_string(command)) == 0;
}

int ef_client_ssh(char **arguments)
{
    json_auto_t *call = json_pack("{s:s}", "call", "ssh");
    EF_FREE char *reason = NULL;
    bool has_input = true;

    if (!read_call(call, arguments, &has_input))
        return ef_run_real_program("ssh", arguments, NULL, NULL, 0);

    const char *host = ef_json_string(call, "host");
    int status = ef_broker_call(call, host,
                                has_input ? STDIN_FILENO : open("/dev/null", O_RDONLY | O_CLOEXEC),
                                STDOUT_FILENO, &reason);

    return status >= 0 ? status : ef_run_real_program("ssh", arguments, call, host, 255);
}

/* These two start ssh by its full path, unless they are told another. */
int ef_client_copy_by_ssh(char **arguments)
{
    EF_AUTO(ef_strings_clear) struct ef_strings longer = {0};
    EF_FREE char *folder = ef_own_file_find("clients");
    EF_FREE char *option = ef_format("-S%s/ssh", folder ? folder : "/usr/bin");
    const char *name = basename(arguments[0]);

    ef_strings_add(&longer, name);
    ef_strings_add(&longer, option);
    for (char **argument = arguments + 1; *argument; argument++)
        ef_strings_add(&longer, *argument);
    return ef_run_real_program(name, longer.items, NULL, NULL, 0);
}
