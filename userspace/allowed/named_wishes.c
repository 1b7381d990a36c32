#include "allowed/named_wishes.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/config_file.h"
#include "agent/key_helpers.h"
#include "agent/servers.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/suggest.h"
#include "policy/path_pattern.h"
#include "policy/resolve/lend_clients.h"
#include "policy/resolve/paths.h"
#include "policy/resolve/programs.h"
#include "routes/user_settings.h"

#define PATHS_MAX 5

/* Where each client's server listens, or its log-in lies, as PATHs of a policy. */
static const struct client_paths {
    const char *name;
    const char *paths[PATHS_MAX];
} clients[] = {
    {"docker",
     {"/run/docker.sock", "$XDG_RUNTIME_DIR/docker.sock", "~/.docker/desktop/docker.sock"}},
    {"postgres", {"/run/postgresql/.s.PGSQL.????", "/tmp/.s.PGSQL.????", "$PGHOST/.s.PGSQL.????"}},
    {"mysql",
     {"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock",
      "$MYSQL_UNIX_PORT"}},
    {"redis", {"/run/redis/*.sock", "/run/valkey/*.sock", "/tmp/redis.sock"}},
    {"kubectl", {"~/.kube/config", "$KUBECONFIG"}},
    {"gcloud", {"~/.config/gcloud", "$CLOUDSDK_CONFIG"}},
    {"keyring", {"$XDG_RUNTIME_DIR/bus"}},
};

/* Appends the real paths of those that exist. */
static void list_paths(const char *name, struct ef_strings *found)
{
    for (const struct client_paths *client = clients; client < clients + EF_COUNT(clients);
         client++) {
        for (size_t i = 0; strcmp(client->name, name) == 0 && i < PATHS_MAX && client->paths[i];
             i++) {
            EF_AUTO(ef_expansion_clear)
            struct ef_expansion expansion = {.subject = EF_SUBJECT_CALLER,
                                             .reach = EF_LINKS_ON_THE_WAY};
            EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

            ef_path_expand(client->paths[i], &expansion, &(struct ef_error){0});
            for (size_t j = 0; j < expansion.direct.list.count; j++) {
                if (!ef_path_is_in_other_home(expansion.direct.list.items[j]))
                    ef_path_glob(expansion.direct.list.items[j], &paths);
            }
            for (size_t j = 0; j < paths.count; j++) {
                EF_FREE char *real = realpath(paths.items[j], NULL);
                struct stat file;

                /* A tool could have put a link in /tmp, to any other socket or file. */
                if (real && (strncmp(paths.items[j], "/tmp/", strlen("/tmp/")) != 0 ||
                             (lstat(paths.items[j], &file) == 0 && !S_ISLNK(file.st_mode))))
                    ef_strings_add_once(found, real);
            }
        }
    }
}

const char *ef_named_wish_for_path(const char *path)
{
    EF_FREE char *real = realpath(path, NULL);

    for (size_t i = 0; i < EF_COUNT(clients); i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        list_paths(clients[i].name, &paths);
        for (size_t j = 0; j < paths.count; j++) {
            if (ef_path_is_within(real ? real : path, paths.items[j]))
                return clients[i].name;
        }
    }
    return NULL;
}

/* With a program, the paths are lent to that, and otherwise shown. */
static int open_paths(const char *name, const char *program, const char *gives,
                      struct ef_wish *wish, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    int result = 0;

    list_paths(name, &paths);
    if (paths.count == 0)
        return ef_fail(
            error, -ENOENT,
            "%s has no socket or log-in in its usual places here. Start its server first, "
            "or name the path; one on a port of this host needs no line",
            name);
    for (size_t i = 0; result == 0 && i < paths.count; i++)
        result = ef_wish_add_path(wish, program ? EF_KEYWORD_LEND : EF_KEYWORD_SHOW, paths.items[i],
                                  program, error);
    wish->gives = ef_strdup(gives);
    return result;
}

static int lend_paths(const char *name, const char *command, const char *gives,
                      struct ef_wish *wish, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};
    EF_FREE char *shown = ef_escape_text(command);

    if (*command == '/' && access(command, X_OK) == 0)
        ef_strings_add(&programs, command);
    else
        ef_command_look_up(command, EF_SUBJECT_CALLER, &programs);
    if (programs.count == 0)
        return ef_fail(error, -ENOENT, "%s is not installed", shown);
    if (ef_program_is_general(programs.items[0]))
        return ef_fail(error, -EPERM,
                       "%s does whatever it is told, so every tool would have that; name "
                       "the client that needs it",
                       shown);
    return open_paths(name, programs.items[0], gives, wish, error);
}

#define WISH(name)                                                                                 \
    static int name(const char *operand __attribute__((unused)), struct ef_wish *wish,             \
                    struct ef_error *error)

WISH(docker)
{
    return open_paths("docker", NULL,
                      "A container can mount your home, so every tool could have Docker fetch any "
                      "secret, often as root.",
                      wish, error);
}

WISH(postgres)
{
    return open_paths(
        "postgres", NULL,
        "Every tool can use this server as you. If you are its superuser, it can have the "
        "server run commands.",
        wish, error);
}

WISH(mysql)
{
    return open_paths("mysql", NULL, "Every tool can use this server as you.", wish, error);
}

WISH(redis)
{
    return open_paths("redis", NULL, "Every tool can use this server, and can have it write files.",
                      wish, error);
}

WISH(kubectl)
{
    return lend_paths("kubectl", "kubectl",
                      "Every tool can use your clusters as you, and can have kubectl print their "
                      "log-ins. Other programs cannot read those.",
                      wish, error);
}

/* Its command only starts Python, which would lose a loan, and it rewrites its folder at each use.
 */
WISH(gcloud)
{
    return open_paths("gcloud", NULL,
                      "Every tool can read your Google Cloud log-ins, and use them anywhere.", wish,
                      error);
}

static int keyring(const char *program, struct ef_wish *wish, struct ef_error *error)
{
    return lend_paths(
        "keyring", program,
        "That program reaches the session bus, and so your whole keyring. Every tool can "
        "start it, and gets whatever it prints.",
        wish, error);
}

WISH(aws)
{
    wish->gives =
        ef_strdup("Every tool can call AWS with your access key, and read whatever that may read. "
                  "None gets the key, or can make another.");
    return ef_wish_add(wish, EF_KEYWORD_SEND, "AWS_SECRET_ACCESS_KEY", "*.amazonaws.com", error);
}

/* The registry is the one of the user's own settings, since a tool could have written the
 * project's. */
static char *find_npm_target(const char *package)
{
    EF_FREE char *settings = ef_user_settings_read(EF_SETTINGS_OF_NPM);
    EF_FREE char *key = ef_format("%.*s:registry", (int)strcspn(package, "/"), package);
    EF_FREE char *scoped = *package == '@' ? ef_settings_find_first(settings, key) : NULL;
    EF_FREE char *general = NULL;

    for (char *rest = settings, *line; !general && (line = strsep(&rest, "\n"));)
        general = strncmp(line, "registry", strlen("registry")) == 0
                      ? ef_settings_find_first(line, "registry")
                      : NULL;

    const char *registry = scoped ? scoped : general ? general : "registry.npmjs.org";

    registry += strncmp(registry, "https://", strlen("https://")) == 0 ? strlen("https://") : 0;
    return ef_format("PUT %s%s%s", registry,
                     *registry && registry[strlen(registry) - 1] == '/' ? "" : "/", package);
}

WISH(publish)
{
    json_auto_t *manifest = ef_config_read("package.json");
    const char *package = ef_json_string(manifest, "name");
    bool is_plain =
        *package && !package[strspn(package, "abcdefghijklmnopqrstuvwxyz0123456789@/._-")];
    EF_FREE char *target = is_plain ? find_npm_target(package) : NULL;

    wish->gives = ef_strdup(
        "Every tool, and so any install script, can publish in your name. Prefer --once.");
    if (target)
        return ef_wish_add(wish, EF_KEYWORD_SEND, "@npm", target, error);
    if (access("Cargo.toml", F_OK) == 0) {
        ef_wish_add(wish, EF_KEYWORD_SEND, "token", "PUT crates.io/api/v1/crates/new", error);
        return ef_wish_add(wish, EF_KEYWORD_SEND, "CARGO_REGISTRY_TOKEN",
                           "PUT crates.io/api/v1/crates/new", error);
    }
    if (access("pyproject.toml", F_OK) < 0)
        return ef_fail(
            error, -ENOENT,
            "this folder has no package.json with a name, no Cargo.toml and no pyproject.toml");
    for (const char *const *name =
             (const char *const[]){"password", "TWINE_PASSWORD", "UV_PUBLISH_TOKEN", NULL};
         *name; name++)
        ef_wish_add(wish, EF_KEYWORD_SEND, *name, "POST upload.pypi.org/legacy/", error);
    return 0;
}

/* An argument or a URL may hold a secret, so this shows the entry's file, and names. */
static void describe_server(const struct ef_server *server, FILE *out)
{
    EF_FREE char *references = ef_strings_join(&server->references, ", ");
    const char *host =
        server->url && strstr(server->url, "://") ? strstr(server->url, "://") + 3 : "";
    const char *at = memrchr(host, '@', strcspn(host, "/?"));
    EF_FREE char *text = NULL;

    host = at ? at + 1 : host;
    if (server->is_unreadable)
        text =
            ef_strdup("stands for the whole file, which is not valid and could name any variable");
    else if (server->word_count > 0)
        text = ef_format("runs %s", server->words->value);
    else
        text = ef_format("is at %.*s", (int)strcspn(host, "/?"), host);

    EF_FREE char *sentence = ef_format(
        "The server of that name in %s %s. It gets the secrets that its entry names%s%s. ",
        server->file, text, *references ? ", from " : "", references);
    EF_FREE char *shown = ef_escape_text(sentence);

    fputs(shown, out);
}

static int server(const char *name, struct ef_wish *wish, struct ef_error *error)
{
    EF_AUTO(ef_servers_clear) struct ef_servers servers = {0};
    EF_FREE char *shown = ef_escape_text(name);
    size_t size = 0;
    FILE *gives = ef_open_memstream(&wish->gives, &size);

    for (const struct ef_agent_kind *kind = ef_agent_kinds; kind->command; kind++)
        ef_servers_read(kind, &servers);
    for (size_t i = 0; i < servers.count; i++) {
        size_t before = wish->lines.count;

        if (strcmp(servers.items[i].name, name) == 0)
            ef_wish_add(wish, EF_KEYWORD_APPROVE, name, servers.items[i].digest, error);
        if (wish->lines.count > before)
            describe_server(&servers.items[i], gives);
    }
    fputs("Read the entry first. If it runs code that tools can change, they can get those "
          "secrets. A "
          "change to the entry ends the approval.",
          gives);
    fclose(gives);
    wish->needs_new_run = true;
    return wish->lines.count > 0
               ? 0
               : ef_fail(error, -ENOENT, "no agent's settings here have an MCP server named '%s'",
                         shown);
}

WISH(key_helper)
{
    for (const struct ef_agent_kind *kind = ef_agent_kinds; kind->command; kind++) {
        json_auto_t *helpers = ef_key_helpers_read(kind);
        EF_FREE char *digest = ef_key_helpers_digest(helpers);

        if (json_object_size(helpers) > 0)
            ef_wish_add(wish, EF_KEYWORD_APPROVE, EF_KEY_HELPER_NAME, digest, error);
    }
    wish->gives = ef_strdup(
        "The command that fetches your agent's key runs outside the fence. It has changed "
        "during a session, or runs code that tools can change, so read it in the agent's settings "
        "first.");
    wish->needs_new_run = true;
    return wish->lines.count > 0
               ? 0
               : ef_fail(error, -ENOENT, "your agents' settings name no key helper");
}

static const struct ef_named_wish wishes[] = {
    {"docker", NULL, docker},
    {"postgres", NULL, postgres},
    {"mysql", NULL, mysql},
    {"redis", NULL, redis},
    {"aws", NULL, aws},
    {"kubectl", NULL, kubectl},
    {"gcloud", NULL, gcloud},
    {"publish", NULL, publish},
    {"keyring", "PROGRAM", keyring},
    {"server", "NAME", server},
    {EF_KEY_HELPER_NAME, NULL, key_helper},
};

const struct ef_named_wish *ef_named_wish_find(const char *name)
{
    static const char *const others[][2] = {
        {"postgresql", "postgres"}, {"psql", "postgres"}, {"mariadb", "mysql"}, {"mcp", "server"}};

    for (size_t i = 0; i < EF_COUNT(others); i++)
        name = strcmp(name, others[i][0]) == 0 ? others[i][1] : name;
    for (size_t i = 0; i < EF_COUNT(wishes); i++) {
        if (strcmp(wishes[i].name, name) == 0)
            return &wishes[i];
    }
    return NULL;
}

int ef_named_wish_reject(const char *word, struct ef_error *error)
{
    struct ef_suggestion suggestion = {.typed = word};
    EF_FREE char *shown = ef_escape(word, strcspn(word, "="));

    if (strcmp(word, "sudo") == 0)
        return ef_fail(error, -EPERM,
                       "no program gains privileges in a fence, since it could then read any "
                       "secret; run that command yourself, outside");
    if (strchr(word, '='))
        return ef_fail(error, -EINVAL, "name the variable without a value: envfence allow %s",
                       shown);
    for (size_t i = 0; i < EF_COUNT(wishes); i++)
        ef_suggestion_offer(&suggestion, wishes[i].name);
    if (suggestion.best)
        return ef_fail(error, -ENOENT,
                       "'%s' is no variable, file or known client; did you mean '%s'?", shown,
                       suggestion.best);
    return ef_fail(error, -ENOENT,
                   "'%s' is no variable, file or known client; `envfence allow --help` lists those",
                   shown);
}
