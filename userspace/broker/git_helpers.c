#include "broker/git_helpers.h"

#include <nettle/base16.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "base/trust.h"
#include "broker/programs.h"
#include "broker/rules.h"
#include "broker/settings.h"
#include "secrets/stand_in.h"

/*
 * git gives a helper's line to a shell. It is run only if it is plain words, of which each path is
 * root's alone. A command's name is looked up on the broker's own PATH. What `store` holds is
 * masked, or else the user has hidden it.
 */
static bool is_trusted(const char *helper)
{
    EF_FREE char *words = ef_strdup(helper + (*helper == '!'));

    if (words[strspn(words, EF_HOST_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ/= ")] ||
        strncmp(words, "store", strlen("store")) == 0)
        return false;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        if (strchr(word, '/') &&
            (*word != '/' || ef_path_check_trusted(word, &(struct ef_error){0}) < 0))
            return false;
    }
    return true;
}

/* Only the user's and the system's settings count: git runs in `/`, outside any repository. */
static void list_helpers(struct ef_strings *command)
{
    char *const list[] = {"git", "config", "--get-regexp", "^credential\\.(.*\\.)?helper$", NULL};
    EF_FREE char *settings = ef_program_ask(list, "");

    ef_strings_add(command, "-c");
    ef_strings_add(command, "credential.helper=");
    for (char *rest = settings, *line; (line = strsep(&rest, "\n"));) {
        char *blank = strchr(line, ' ');

        if (!blank || memchr(line, '=', (size_t)(blank - line)) || !is_trusted(blank + 1))
            continue;
        *blank = '=';
        ef_strings_add(command, "-c");
        ef_strings_add(command, line);
    }
}

static char *field_of(const char *answer, const char *start)
{
    const char *at = answer ? strstr(answer, start) : NULL;

    return at ? ef_copy(at + strlen(start), strcspn(at + strlen(start), "\n")) : NULL;
}

/* The stand-in is that of the question, so it stays when a helper has renewed its token. */
static json_t *ask_helpers(const json_t *settings, const json_t *call, const char *base)
{
    static const char *const fields[] = {"protocol", "host", "path", "username"};
    EF_AUTO(ef_strings_clear) struct ef_strings command = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};

    for (size_t i = 0; i < EF_COUNT(fields); i++) {
        const char *value = ef_json_string(call, fields[i]);
        EF_FREE char *line = ef_format("%s=%s\n", fields[i], value);

        /* A helper may take a carriage return for the end of a line, and the rest for another host.
         */
        if (value[strspn(value, EF_HOST_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ/:@+~")])
            return NULL;
        if (*value)
            ef_strings_add(&lines, line);
    }
    ef_strings_add(&command, "git");
    list_helpers(&command);
    ef_strings_add(&command, "credential");
    ef_strings_add(&command, "fill");

    EF_FREE char *question = ef_strings_join(&lines, "");
    EF_FREE char *answer = ef_program_ask(command.items, question);
    EF_FREE char *user = field_of(answer, "\nusername=");
    EF_FREE char *password = field_of(answer, "\npassword=");
    const char *hexadecimal = ef_json_string(settings, "key");
    struct ef_stand_in_key key;
    struct base16_decode_ctx decoder;
    size_t size = 0;

    base16_decode_init(&decoder);
    if (!user || !password || strlen(hexadecimal) != 2 * sizeof(key) ||
        !base16_decode_update(&decoder, &size, key.bytes, 2 * sizeof(key), hexadecimal))
        return NULL;

    /* Some hosts take the token as the user's name. */
    bool is_in_user = strlen(password) <= 1 || strcmp(password, "x-oauth-basic") == 0;
    EF_FREE char *stand_in = ef_stand_in_make(&key, &(struct ef_secret){.value = question});
    json_t *credential = json_pack("{s:s, s:o, s:o, s:[{s:s, s:s}]}", "stand_in", stand_in, "value",
                                   ef_json_text(is_in_user ? user : password), "user",
                                   ef_json_text(is_in_user ? "x-access-token" : user), "routes",
                                   "service", "@git", "base", base);

    ef_settings_add_credential(json_incref(credential));
    return credential;
}

static json_t *find_stored(const json_t *settings, const json_t *call,
                           const struct ef_origin_server *server)
{
    const char *user = ef_json_string(call, "username");
    json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(settings, "credentials"), index, credential) {
        const char *own = ef_json_string(credential, "user");

        if (ef_rules_find_route(credential, "@git", server) &&
            (!*user || !*own || strcmp(user, own) == 0))
            return json_incref(credential);
    }
    return NULL;
}

char *ef_git_helpers_serve(struct ef_client_connection *client, const json_t *settings,
                           const json_t *call)
{
    EF_FREE char *base =
        ef_format("%s://%s", ef_json_string(call, "protocol"), ef_json_string(call, "host"));
    struct ef_target target;
    bool is_host = !ef_target_parse(base, &target) && !*target.method && !*target.user &&
                   !*target.path && *target.host != '*';
    struct ef_origin_server server = {.is_plain = target.is_plain, .port = ef_target_port(&target)};

    memcpy(server.host, target.host, sizeof(server.host));
    if (!is_host ||
        (!server.is_plain && !ef_settings_intercept(settings, server.host, server.port)))
        return ef_format("git's log-in at %.200s is not brokered in this run, which knows only the "
                         "hosts of the project's remotes and of your settings at its start.",
                         base);

    json_auto_t *credential = ask_helpers(settings, call, base);

    credential = credential ? credential : find_stored(settings, call, &server);
    if (!credential)
        return ef_format(
            "No log-in is stored for %.200s, or only by a helper that others than root can change.",
            base);

    EF_FREE char *user = ef_unescape(ef_json_string(credential, "user"));
    EF_FREE char *answer =
        ef_format("username=%s\npassword=%s\n", user && *user ? user : "x-access-token",
                  ef_json_string(credential, "stand_in"));

    if (ef_frame_send(client, EF_CHANNEL_ACCEPTED, "", 0) &&
        ef_frame_send(client, EF_CHANNEL_OUTPUT, answer, strlen(answer)))
        ef_frame_send(client, EF_CHANNEL_STATUS, "", 1);
    return NULL;
}
