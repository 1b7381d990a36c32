#include "agent/servers.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/config_file.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/path.h"
#include "policy/resolve/found_files.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define NAME_SIZE_MAX 60
#define TEXTS_MAX 200 /* words, or variables, of one entry */

struct reading {
    const struct ef_agent_kind *kind;
    const char *file;
    bool is_projects;
    struct ef_servers *servers;
};

static void clear_texts(struct ef_server_text *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(texts[i].name);
        free(texts[i].value);
        ef_strings_clear(&texts[i].references);
    }
    free(texts);
}

void ef_servers_clear(struct ef_servers *servers)
{
    for (struct ef_server *server = servers->items; server < servers->items + servers->count;
         server++) {
        free(server->name);
        free(server->file);
        free(server->digest);
        free(server->url);
        clear_texts(server->words, server->word_count);
        clear_texts(server->variables, server->variable_count);
        ef_strings_clear(&server->references);
    }
    free(servers->items);
    *servers = (struct ef_servers){0};
}

/* Returns the length of what comes before a reference's name, or 0 if none starts here. */
static size_t measure_lead(const struct ef_agent_kind *kind, const char *at)
{
    static const char *const leads[] = {"${env:", "{env:", "${", "$"};

    for (size_t i = 0; !kind->expands_nothing && i < EF_COUNT(leads) - !kind->expands_bare_names;
         i++) {
        size_t length = strlen(leads[i]);

        if (strncmp(at, leads[i], length) == 0 && strspn(at + length, NAME_BYTES) > 0)
            return length;
    }
    return 0;
}

static void expand(const struct ef_agent_kind *kind, const char *at, struct ef_server_text *text)
{
    size_t size = 0;
    FILE *out = ef_open_memstream(&text->value, &size);

    while (*at) {
        size_t lead = measure_lead(kind, at);
        EF_FREE char *name = lead ? ef_copy(at + lead, strspn(at + lead, NAME_BYTES)) : NULL;

        if (!name) {
            fputc(*at++, out);
            continue;
        }

        const char *after = at + lead + strlen(name);
        const char *end = lead > 1 ? strchrnul(after, '}') : after;
        const char *value = getenv(name);

        /* One that is not set gives nothing away, and a hostile file could have millions. */
        if (value || text->references.count < TEXTS_MAX)
            ef_strings_add_once(&text->references, name);
        if (value)
            fputs(value, out);
        else if (lead > 1 && strncmp(after, ":-", 2) == 0)
            fwrite(after + 2, 1, (size_t)(end - after - 2), out);
        /* A default may hold a reference too. */
        at = memchr(after, '$', (size_t)(end - after)) ? after : end + (lead > 1 && *end);
    }
    fclose(out);
}

/* OpenCode's `command` is a list, and has the arguments too. */
static void read_words(const struct ef_agent_kind *kind, const json_t *words,
                       struct ef_server *server)
{
    for (size_t i = 0; i < (json_is_array(words) ? json_array_size(words) : 1); i++) {
        const char *word =
            json_string_value(json_is_array(words) ? json_array_get(words, i) : words);

        if (word && server->word_count < TEXTS_MAX)
            expand(kind, word, EF_APPEND(server->words, server->word_count));
    }
}

static struct ef_server_text *add_variable(struct ef_server *server, const char *name)
{
    if (!name || !*name || strchr(name, '=') || strchr(name, '/') ||
        server->variable_count == TEXTS_MAX)
        return NULL;

    struct ef_server_text *text = EF_APPEND(server->variables, server->variable_count);

    text->name = ef_strdup(name);
    return text;
}

static void read_variables(const struct ef_agent_kind *kind, json_t *entry,
                           struct ef_server *server)
{
    json_t *variables = json_object_get(entry, "env");
    const char *name = NULL;
    json_t *value = NULL;
    size_t index = 0;

    variables = variables ? variables : json_object_get(entry, "environment");
    json_object_foreach (variables, name, value) {
        struct ef_server_text *text = json_is_string(value) ? add_variable(server, name) : NULL;

        if (text)
            expand(kind, json_string_value(value), text);
    }
    /* Codex passes these on as they are. */
    json_array_foreach (json_object_get(entry, "env_vars"), index, value) {
        struct ef_server_text *text = add_variable(
            server,
            json_string_value(json_is_object(value) ? json_object_get(value, "name") : value));

        if (text) {
            text->value = ef_strdup(getenv(text->name) ? getenv(text->name) : "");
            ef_strings_add(&text->references, text->name);
        }
    }
}

static void find_references(const struct ef_agent_kind *kind, const char *written,
                            struct ef_server *server)
{
    struct ef_server_text *text = ef_alloc(1, sizeof(*text));

    expand(kind, written, text);
    for (size_t i = 0; i < text->references.count; i++)
        ef_strings_add_once(&server->references, text->references.items[i]);
    clear_texts(text, 1);
}

/* Codex names whole variables, in keys of its own. */
static void read_named_variables(json_t *entry, struct ef_server *server)
{
    json_auto_t *names = json_pack("[s]", ef_json_string(entry, "bearer_token_env_var"));
    const char *key = NULL;
    json_t *value = NULL;
    size_t index = 0;

    json_object_foreach (json_object_get(entry, "env_http_headers"), key, value)
        json_array_append(names, value);
    json_array_extend(names, json_object_get(entry, "env_vars"));
    json_array_foreach (names, index, value) {
        const char *name =
            json_string_value(json_is_object(value) ? json_object_get(value, "name") : value);

        if (name && getenv(name))
            ef_strings_add_once(&server->references, name);
    }
}

static char *plain_name(const char *name)
{
    char *plain = ef_copy(*name ? name : "_", *name ? strnlen(name, NAME_SIZE_MAX) : 1);

    for (char *at = plain; *at; at++) {
        if (!strchr(at == plain ? NAME_BYTES : NAME_BYTES "-.", *at))
            *at = '_';
    }
    return plain;
}

static void read_entries(const struct reading *reading, json_t *settings)
{
    const char *name = NULL;
    json_t *entry = NULL;

    json_object_foreach (json_object_get(settings, reading->kind->servers_key), name, entry) {
        /* Not every agent heeds that key, so a project cannot hide an entry with it. */
        if (!json_is_object(entry) ||
            (!reading->is_projects && json_is_false(json_object_get(entry, "enabled"))))
            continue;

        const char *url =
            ef_json_string(entry, json_object_get(entry, "httpUrl") ? "httpUrl" : "url");
        EF_FREE char *written = json_dumps(entry, JSON_COMPACT | JSON_SORT_KEYS);
        struct ef_server *server = EF_APPEND(reading->servers->items, reading->servers->count);

        *server = (struct ef_server){.name = plain_name(name),
                                     .file = ef_strdup(reading->file),
                                     .digest = ef_digest(written ? written : ""),
                                     .is_projects = reading->is_projects};
        read_words(reading->kind, json_object_get(entry, "command"), server);
        if (server->word_count > 0)
            read_words(reading->kind, json_object_get(entry, "args"), server);
        read_variables(reading->kind, entry, server);
        server->url = *url ? ef_strdup(url) : NULL;
        read_named_variables(entry, server);
        find_references(reading->kind, written ? written : "", server);
    }
}

/* Claude Code keeps the servers that the user adds for one project in the user's own file. */
static void read_users_file(const struct reading *reading, const char *here)
{
    json_auto_t *settings = ef_config_read(reading->file);
    const json_t *projects = json_object_get(settings, "projects");
    EF_FREE char *top = ef_repository_around(here);

    read_entries(reading, settings);
    read_entries(reading, json_object_get(projects, here));
    if (top && strcmp(top, here) != 0)
        read_entries(reading, json_object_get(projects, top));
}

/* The agent may well read what cannot be read here. */
static void read_projects_file(const struct reading *reading)
{
    json_auto_t *settings = ef_config_read(reading->file);
    EF_FREE char *text = settings ? NULL : ef_dependency_read(reading->file);
    struct stat file;

    read_entries(reading, settings);
    if (!settings && stat(reading->file, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0)
        *EF_APPEND(reading->servers->items, reading->servers->count) =
            (struct ef_server){.name = ef_strdup("unreadable-settings"),
                               .file = ef_strdup(reading->file),
                               .digest = ef_digest(text ? text : reading->file),
                               .is_projects = true,
                               .is_unreadable = true};
}

void ef_servers_read(const struct ef_agent_kind *kind, struct ef_servers *servers)
{
    EF_AUTO(ef_strings_clear) struct ef_strings read = {0};
    EF_FREE char *folder = getcwd(NULL, 0);

    for (size_t i = 0; folder && i < EF_AGENT_FILES_MAX && kind->users_files[i]; i++) {
        EF_FREE char *path = ef_agent_users_file(kind, kind->users_files[i]);
        EF_FREE char *real = path ? realpath(path, NULL) : NULL;

        if (real) {
            ef_strings_add(&read, real);
            read_users_file(&(struct reading){kind, path, false, servers}, folder);
        }
    }
    for (; folder && strchr(folder, '/'); *strrchr(folder, '/') = '\0') {
        for (size_t i = 0; i < EF_AGENT_FILES_MAX && kind->projects_files[i]; i++) {
            EF_FREE char *path = ef_format("%s/%s", folder, kind->projects_files[i]);
            EF_FREE char *real = realpath(path, NULL);

            if (real && !ef_strings_have(&read, real))
                read_projects_file(&(struct reading){kind, path, true, servers});
        }
    }
}
