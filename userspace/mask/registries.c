#include "mask/registries.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "advice/access.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "secrets/names.h"

#define NPM_VARIABLE "NPM_CONFIG_GLOBALCONFIG"
#define PIP_VARIABLE "XDG_CONFIG_DIRS"
#define SETTINGS_SIZE_MAX (1U << 20)

static const struct client {
    const char *variable;
    const char *file;
    const char *moved_by[3];
    const char *keys[8];
    bool has_sections; /* and values that go on in indented lines */
} clients[] = {
    {NPM_VARIABLE,
     ".npmrc",
     {"NPM_CONFIG_USERCONFIG", "npm_config_userconfig"},
     {"registry", "@*:registry"},
     false},
    {PIP_VARIABLE,
     "pip.conf",
     {"PIP_CONFIG_FILE"},
     {"index?url", "extra?index?url", "no?index", "find?links", "trusted?host"},
     true},
};

static bool is_read_by(const struct client *client, const struct ef_place *place)
{
    const char *name = place->seen_as ? place->seen_as : place->path;

    for (const char *const *moved = client->moved_by; place->area == EF_AREA_STORE && *moved;
         moved++) {
        EF_FREE char *real = getenv(*moved) ? realpath(getenv(*moved), NULL) : NULL;

        if (real && strcmp(real, place->path) == 0)
            return true;
    }
    if (strcmp(basename(name), client->file) != 0)
        return false;

    /* npm reads a project's file only when it works there. */
    EF_FREE char *folder = ef_copy(name, (size_t)(basename(name) - 1 - name));
    EF_FREE char *here = getcwd(NULL, 0);

    return place->area <= EF_AREA_PROTECTED || (here && ef_path_is_within(here, folder));
}

/* Returns NULL if no line is about a registry. */
static char *take_lines(const struct client *client, char *text)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};
    bool is_taken = false;
    bool has_key = false;

    for (char *line; (line = strsep(&text, "\r\n"));) {
        const char *start = line + strspn(line, " \t\xef\xbb\xbf");
        EF_FREE char *key = ef_copy(start, strcspn(start, client->has_sections ? "=: \t" : "= \t"));
        bool is_key = ef_any_pattern_matches(client->keys, key);

        if (*start && !(client->has_sections && start > line && is_taken))
            is_taken = is_key;
        has_key |= is_key;
        if (*start && (is_taken || (client->has_sections && *start == '[')))
            ef_strings_add(&lines, line);
    }
    ef_strings_add(&lines, "");
    return has_key ? ef_strings_join(&lines, "\n") : NULL;
}

/* Returns the lines, with stand-ins, of a file that may be closed. Otherwise returns NULL. */
static char *read_lines(struct ef_masks *masks, const struct client *client,
                        const struct ef_place *place)
{
    bool is_store = place->area == EF_AREA_STORE;

    if (!is_read_by(client, place) || (is_store && masks->survey.is_fenced))
        return NULL;

    EF_AUTO(ef_found_file_clear) struct ef_found_file file = {0};
    EF_CLOSE int fd = ef_place_open(place);
    int result = ef_secret_search_file(&masks->survey.search, place, fd, &file);
    size_t size = 0;

    ef_git_head_close(&masks->survey.search.head);
    if (result < 0 || !file.bytes || !(is_store || ef_found_file_needs_mask(&file)))
        return NULL;

    EF_FREE char *copy = ef_masks_copy(masks, file.bytes, file.size, &file.secrets, &size);

    return take_lines(client, copy);
}

/* An outer run has set the variable. */
static bool is_inherited(const struct ef_masks *masks, const struct client *client)
{
    const char *value = getenv(client->variable);

    return masks->survey.is_fenced && value && strstr(value, "/envfence/");
}

void ef_registries_add_rules(struct ef_masks *masks, const struct ef_policy *policy,
                             struct ef_policy *found)
{
    const struct ef_places *places = &masks->survey.search.places;

    for (const struct client *client = clients; client < clients + EF_COUNT(clients); client++) {
        bool is_needed = is_inherited(masks, client);

        for (size_t i = 0; !is_needed && i < places->count; i++) {
            EF_FREE char *lines = read_lines(masks, client, &places->items[i]);

            is_needed = lines != NULL;
        }
        if (is_needed && !ef_policy_assigns(policy, client->variable))
            ef_policy_add_found(found, EF_KEYWORD_PRIVATE, client->variable, NULL);
    }
}

static bool is_closed(const struct ef_masks *masks, const char *path)
{
    return ef_access_judge_file(masks->image->tables, path).access == EF_PATH_GUARDED &&
           !ef_masks_cover(masks, path);
}

json_t *ef_registries_describe(struct ef_masks *masks)
{
    const struct ef_places *places = &masks->survey.search.places;
    json_t *registries = json_object();

    for (const struct client *client = clients; client < clients + EF_COUNT(clients); client++) {
        const struct ef_rule *rule =
            ef_policy_find(&masks->image->policy, EF_KEYWORD_PRIVATE, client->variable);
        EF_AUTO(ef_strings_clear) struct ef_strings files = {0};

        if (!rule || strcmp(rule->file, EF_FOUND_FILE) != 0)
            continue;
        for (size_t i = 0; i < places->count; i++) {
            EF_FREE char *lines = read_lines(masks, client, &places->items[i]);

            if (lines && is_closed(masks, places->items[i].path))
                ef_strings_add(&files, lines);
        }
        json_object_set_new(registries, client->variable, ef_json_texts(files.items));
    }
    return registries;
}

/* npm takes one file, in which a later line wins. It may be the user's own already. */
static char *write_for_npm(const struct ef_strings *files, const char *folder, const char *before)
{
    EF_FREE char *path = ef_format("%s/npmrc", folder);
    EF_FREE char *lines = ef_strings_join(files, "");
    EF_FREE char *own = NULL;

    if (*before)
        ef_file_read(AT_FDCWD, before, SETTINGS_SIZE_MAX, &own, NULL);

    EF_FREE char *text = ef_format("%s\n%s", own ? own : "", lines);

    return ef_file_replace(path, 0600, text, strlen(text)) == 0 ? EF_TAKE(path) : NULL;
}

/* pip reads pip/pip.conf in each of these folders, and a later one wins. */
static char *write_for_pip(const struct ef_strings *files, const char *folder, const char *before)
{
    EF_AUTO(ef_strings_clear) struct ef_strings folders = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings made = {0};

    ef_strings_add(&folders, *before ? before : "/etc/xdg");
    for (size_t i = 0; i < files->count; i++) {
        EF_FREE char *own = ef_format("%s/%zu", folder, i);
        EF_FREE char *path = ef_format("%s/pip/pip.conf", own);

        if (ef_folder_make_above(path, 0700, &made) < 0 ||
            ef_file_replace(path, 0600, files->items[i], strlen(files->items[i])) < 0)
            return NULL;
        ef_strings_add(&folders, own);
    }
    return ef_strings_join(&folders, ":");
}

char *ef_registries_write(const json_t *registries, const char *name, const char *folder)
{
    EF_AUTO(ef_strings_clear) struct ef_strings files = {0};
    const char *value = getenv(name);
    const char *before = value ? value : "";

    ef_json_read_texts(json_object_get(registries, name), &files);
    if (files.count == 0)
        return ef_strdup(before);
    return strcmp(name, NPM_VARIABLE) == 0 ? write_for_npm(&files, folder, before)
                                           : write_for_pip(&files, folder, before);
}
