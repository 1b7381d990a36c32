#include "routes/credentials.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "routes/hosts.h"
#include "routes/route.h"
#include "routes/user_settings.h"

#define SECRETS_MAX 1000 /* of one file */

static json_t *describe(const struct ef_stand_in_key *key, const struct ef_secret *secret,
                        const char *name, json_t *routes)
{
    EF_FREE char *stand_in = ef_stand_in_make(key, secret);

    return json_pack("{s:o, s:o, s:o, s:o}", "stand_in", ef_json_text(stand_in), "name",
                     ef_json_text(name ? name : ""), "value", ef_json_text(secret->value), "routes",
                     routes);
}

/* OPENAI_API_KEY goes where OPENAI_BASE_URL leads, if the same file has that. */
static void find_model_host(const char *text, const char *name, json_t *routes)
{
    static const char *const ends[] = {"BASE_URL", "API_BASE", "API_URL", "ENDPOINT"};
    const char *end =
        strstr(name, "API_KEY") ? strstr(name, "API_KEY") : strstr(name, "AUTH_TOKEN");

    for (size_t i = 0; end && i < EF_COUNT(ends); i++) {
        EF_FREE char *key = ef_format("%.*s%s", (int)(end - name), name, ends[i]);
        EF_FREE char *url = ef_settings_find_first(text, key);

        ef_routes_add(routes, "@models", url, false);
    }
}

/* A variable may have given a client's file any name. */
static const char *format_of(const struct ef_place *place)
{
    static const char *const moved[][2] = {{"NPM_CONFIG_USERCONFIG", "/.npmrc"},
                                           {"npm_config_userconfig", "/.npmrc"},
                                           {"PIP_CONFIG_FILE", "/pip.conf"},
                                           {"NETRC", "/.netrc"}};

    for (size_t i = 0; i < EF_COUNT(moved); i++) {
        EF_FREE char *real = getenv(moved[i][0]) ? realpath(getenv(moved[i][0]), NULL) : NULL;

        if (real && strcmp(real, place->path) == 0)
            return moved[i][1];
    }
    return place->seen_as ? place->seen_as : place->path;
}

static char *group_of(const char *path, const char *text, const char *at)
{
    size_t sections = 0;

    for (const char *line = text; line < at && *line; line = ef_next_line(line))
        sections += *line == '[';
    return ef_format("%s:%zu", path, sections);
}

json_t *ef_credentials_of_file(const struct ef_stand_in_key *key, const struct ef_found_file *file,
                               const char *project)
{
    const struct ef_place *place = file->place;
    const char *format = format_of(place);
    bool is_text = strlen(file->bytes) == file->size;
    bool has_variables = place->kind == EF_FILE_PROFILE || strstr(basename(format), "env") ||
                         strstr(format, ".vars");
    bool is_projects = has_variables && project && ef_path_is_within(format, project);
    json_t *credentials = json_array();

    for (size_t i = 0; i < file->secrets.count && i < SECRETS_MAX; i++) {
        const struct ef_secret *secret = &file->secrets.items[i];

        if (secret->is_committed)
            continue;

        json_t *routes = json_array();
        const char *at = file->bytes + secret->offset;
        EF_FREE char *user = is_text ? ef_hosts_find(format, file->bytes, at, routes) : NULL;
        EF_FREE char *group = group_of(place->path, file->bytes, is_text ? at : file->bytes);
        json_t *credential = describe(key, secret, secret->name, routes);

        if (is_projects && is_text && secret->name)
            find_model_host(file->bytes, secret->name, routes);
        json_object_set_new(credential, "user", ef_json_text(user ? user : ""));
        json_object_set_new(credential, "group", ef_json_text(group));
        json_object_set_new(credential, "is_named", json_boolean(has_variables));
        json_object_set_new(credential, "is_projects", json_boolean(is_projects));
        /* A token among the user's notes, or in another project, is not one that a client here
         * uses. */
        json_object_set_new(credential, "is_in_use",
                            json_boolean(is_projects || place->area <= EF_AREA_PROTECTED));
        json_array_append_new(credentials, credential);
    }
    return credentials;
}

json_t *ef_credentials_of_variable(const struct ef_stand_in_key *key,
                                   const struct ef_found_variable *variable)
{
    json_t *credentials = json_array();

    for (size_t i = 0; i < variable->secrets.count; i++) {
        const struct ef_secret *secret = &variable->secrets.items[i];
        json_t *routes = json_array();
        EF_FREE char *user = ef_hosts_find(variable->name, variable->value,
                                           variable->value + secret->offset, routes);
        json_t *credential = describe(key, secret, variable->name, routes);

        json_object_update_new(credential, json_pack("{s:s, s:b, s:b}", "group", "variables",
                                                     "is_named", true, "is_in_use", true));
        json_array_append_new(credentials, credential);
    }
    return credentials;
}

static bool have_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

void ef_credentials_renew(const json_t *before, json_t *now)
{
    size_t count = json_array_size(now);
    json_t *earlier = NULL;
    size_t index = 0;

    json_array_foreach (before, index, earlier) {
        json_t *successor = NULL;
        bool is_there = false;

        for (size_t i = 0; i < count; i++) {
            json_t *later = json_array_get(now, i);

            is_there |= have_same(earlier, later, "stand_in");
            if (!successor && have_same(earlier, later, "name") &&
                have_same(earlier, later, "routes") && have_same(earlier, later, "user") &&
                have_same(earlier, later, "group"))
                successor = later;
        }
        if (is_there || !successor)
            continue;

        json_t *renewed = json_copy(successor);

        json_object_set(renewed, "stand_in", json_object_get(earlier, "stand_in"));
        json_array_append_new(now, renewed);
    }
}

bool ef_place_is_gh_hosts(const struct ef_place *place)
{
    return place->area == EF_AREA_STORE &&
           strcmp(basename(place->seen_as ? place->seen_as : place->path), "hosts.yml") == 0;
}

char *ef_credentials_of_keyring(const struct ef_stand_in_key *key, const char *text,
                                json_t *credentials)
{
    EF_AUTO(ef_strings_clear) struct ef_strings sections = {0};
    size_t count = json_array_size(credentials);

    for (const char *start = text, *end; *start; start = end) {
        const char *body = ef_next_line(start);

        for (end = body; *end && strchr(" \r\n", *end);)
            end = ef_next_line(end);

        EF_FREE char *section = ef_copy(start, (size_t)(end - start));
        EF_FREE char *user = ef_settings_find_first(section, "user");
        EF_FREE char *base = ef_route_base(start, false);

        if (base && user && *body == ' ' && !strstr(section, "oauth_token")) {
            EF_FREE char *service = ef_format("gh:%s", strchr(base, '/') + 2);
            EF_FREE char *label = ef_format("gho_%-36s", service);
            EF_FREE char *stand_in = ef_stand_in_make(
                key, &(struct ef_secret){.value = label, .prefix_length = strlen("gho_")});
            json_t *routes = json_array();

            ef_routes_add_forge(routes, base, "@github");
            json_array_append_new(credentials,
                                  json_pack("{s:s, s:s, s:s, s:o, s:o}", "stand_in", stand_in,
                                            "name", "oauth_token", "keyring", service, "user",
                                            ef_json_text(user), "routes", routes));
            free(section);
            section =
                ef_format("%.*soauth_token: %s\n%.*s", (int)(body + strspn(body, " ") - start),
                          start, stand_in, (int)(end - body), body);
        }
        ef_strings_add(&sections, section);
    }
    return json_array_size(credentials) > count ? ef_strings_join(&sections, "") : NULL;
}
