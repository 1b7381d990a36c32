#include "routes/hosts.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>

#include "routes/route.h"
#include "routes/user_settings.h"
#include "secrets/escapes.h"
#include "secrets/names.h"
#include "secrets/values.h"

#define BLANKS " \t\r\n"

/* Where a secret stands. */
struct spot {
    const char *text;
    const char *line;
    const char *at;
    json_t *routes;
};

const char *ef_next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return at + (*at == '\n');
}

static const char *line_of(const char *text, const char *at)
{
    const char *end = memrchr(text, '\n', (size_t)(at - text));

    return end ? end + 1 : text;
}

/* Returns the last line up to the spot's that starts with `[`, or "". */
static const char *section_of(const struct spot *spot)
{
    for (const char *line = spot->line;; line = line_of(spot->text, line - 1)) {
        if (line[strspn(line, " \t")] == '[')
            return line + strspn(line, " \t");
        if (line == spot->text)
            return "";
    }
}

/* In YAML, returns the line of the key that this one lies under, or NULL at the top. */
static const char *parent_of(const char *text, const char *line)
{
    size_t depth = strspn(line, " ");

    while (depth > 0 && line > text) {
        line = line_of(text, line - 1);
        if (strspn(line, " ") < depth && !strchr("#\r\n", line[strspn(line, " ")]))
            return line;
    }
    return NULL;
}

/* Returns the value of a key beside the spot's, or NULL. */
static char *find_sibling(const struct spot *spot, const char *key)
{
    const char *parent = parent_of(spot->text, spot->line);
    size_t depth = strspn(spot->line, " ");

    for (const char *line = parent ? ef_next_line(parent) : spot->text; *line;
         line = ef_next_line(line)) {
        EF_FREE char *alone = ef_copy(line, strcspn(line, "\n"));
        char *value = strspn(line, " ") == depth ? ef_settings_find_first(alone, key) : NULL;

        if (value || (strspn(line, " ") < depth && !strchr("#\r\n", line[strspn(line, " ")])))
            return value;
    }
    return NULL;
}

static const char *key_of(const char *line)
{
    return line + strspn(line, " \"'");
}

/* //host/path/:_authToken=... The scheme is that of the registry's own line. */
static void in_npmrc(const struct spot *spot)
{
    const char *start = spot->line + strspn(spot->line, " \t");
    const char *end = memmem(start, (size_t)(spot->at - start), ":_", 2);
    EF_FREE char *address = end ? ef_copy(start, (size_t)(end - start)) : NULL;

    if (*start == '_') {
        EF_FREE char *registry = ef_settings_find_first(spot->text, "registry");

        ef_routes_add(spot->routes, "@npm", registry, true);
    }
    if (!address || strncmp(address, "//", 2) != 0)
        return;

    EF_FREE char *plain = ef_format("http:%s", address);
    EF_FREE char *plain_host = ef_copy(plain, strlen("http://") + strcspn(address + 2, "/"));
    EF_FREE char *base = ef_route_base(plain_host, false);

    ef_routes_add(spot->routes, "@npm", address, true);
    /* A project's own file may be the one that names a registry on this host. */
    if (base && (strstr(spot->text, plain_host) || ef_host_is_local(address + 2)))
        ef_routes_add(spot->routes, "@npm", plain, true);
}

static void in_yarnrc(const struct spot *spot)
{
    const char *parent = parent_of(spot->text, spot->line);
    EF_FREE char *server = find_sibling(spot, "npmRegistryServer");

    server = server ? server : ef_settings_find_first(spot->text, "npmRegistryServer");
    if (parent && memmem(parent, strcspn(parent, "\n"), "//", 2))
        ef_routes_add(spot->routes, "@npm", key_of(parent), true);
    else
        ef_routes_add(spot->routes, "@npm", server ? server : "registry.yarnpkg.com", true);
}

static void in_gh_hosts(const struct spot *spot)
{
    const char *top = spot->line;

    while (parent_of(spot->text, top))
        top = parent_of(spot->text, top);
    ef_routes_add_forge(spot->routes, key_of(top), "@github");
}

static void in_glab_config(const struct spot *spot)
{
    const char *parent = parent_of(spot->text, spot->line);
    EF_FREE char *api = find_sibling(spot, "api_host");
    EF_FREE char *protocol = find_sibling(spot, "api_protocol");
    EF_FREE char *url =
        parent ? ef_format("%s://%.*s", protocol && *protocol ? protocol : "https",
                           api && *api ? (int)strlen(api) : (int)strcspn(key_of(parent), BLANKS),
                           api && *api ? api : key_of(parent))
               : NULL;

    if (url && strncmp(key_of(spot->line), "token", strlen("token")) == 0)
        ef_routes_add_forge(spot->routes, url, "@gitlab");
}

/* Returns the word after the last `keyword` of the spot's entry, or NULL. */
static char *netrc_word(const struct spot *spot, const char *keyword)
{
    const char *found = NULL;

    for (const char *word = spot->text; (word += strspn(word, BLANKS)) < spot->at;
         word += strcspn(word, BLANKS)) {
        size_t length = strcspn(word, BLANKS);

        if (length == strlen("machine") &&
            (strncmp(word, "machine", length) == 0 || strncmp(word, "default", length) == 0))
            found = NULL;
        if (length == strlen(keyword) && strncmp(word, keyword, length) == 0)
            found = word + length + strspn(word + length, BLANKS);
    }
    return found && found < spot->at ? ef_copy(found, strcspn(found, BLANKS)) : NULL;
}

/* git, pip, uv and Go all read this file, and it does not say which an entry is for. */
static void in_netrc(const struct spot *spot)
{
    EF_FREE char *host = netrc_word(spot, "machine");

    if (!host)
        return;
    ef_routes_add(spot->routes, "@other", host, false);
    ef_routes_add(spot->routes, "@pypi", host, false);
    ef_routes_add(spot->routes, "@go", host, false);
    ef_routes_add_forge(spot->routes, strcmp(host, "api.github.com") == 0 ? "github.com" : host,
                        NULL);
}

/* [http "https://host/"] extraheader = ..., which a CI job's checkout leaves. */
static void in_git_config(const struct spot *spot)
{
    const char *section = section_of(spot);

    if (strncmp(section, "[http \"", strlen("[http \"")) == 0)
        ef_routes_add_forge(spot->routes, section + strlen("[http \""), NULL);
}

void ef_hosts_find_for_cargo(const char *registry, json_t *routes)
{
    EF_FREE char *settings = ef_user_settings_read(EF_SETTINGS_OF_CARGO);

    for (const char *line = settings; *line; line = ef_next_line(line)) {
        const char *name = line + (strncmp(line, "[registries.", strlen("[registries.")) == 0
                                       ? strlen("[registries.")
                                       : 0);
        size_t length = 0;

        while (registry[length] &&
               (tolower((unsigned char)name[length]) == tolower((unsigned char)registry[length]) ||
                (name[length] == '-' && registry[length] == '_')))
            length++;
        if (registry[length] || !strchr("] =", name[length]))
            continue;

        const char *index = strstr(name, "sparse+");
        const char *next = strstr(name, "\n[");

        if (index && (!next || index < next))
            ef_routes_add(routes, "@cargo", index + strlen("sparse+"), true);
    }
}

/* The token for crates.io is good only for publishing, and so has no route. */
static void in_cargo_credentials(const struct spot *spot)
{
    const char *section = section_of(spot);
    const char *name = strncmp(section, "[registries.", strlen("[registries.")) == 0
                           ? section + strlen("[registries.")
                           : NULL;
    EF_FREE char *registry = name ? ef_copy(name, strcspn(name, "]\n")) : NULL;

    if (registry)
        ef_hosts_find_for_cargo(registry, spot->routes);
}

static const struct {
    const char *paths[8];
    const char *service_of_urls; /* NULL for a forge */
    void (*find)(const struct spot *spot);
} formats[] = {
    {{"*/.npmrc", "*/npmrc", "*/pnpm/rc", "NPM_CONFIG_*", "npm_config_*"}, "@npm", in_npmrc},
    {{"*/.yarnrc.yml"}, "@npm", in_yarnrc},
    {{"*/hosts.yml"}, NULL, in_gh_hosts},
    {{"*glab*/config.yml"}, NULL, in_glab_config},
    {{"*netrc"}, "@other", in_netrc},
    {{"*git-credentials", "*/git/credentials", "*/.git/*config*", "*gitconfig*", "*/git/config"},
     NULL,
     in_git_config},
    {{"*cargo*/credentials*"}, "@cargo", in_cargo_credentials},
    {{"*/pip.conf", "*/uv.toml", "*/pyproject.toml", "*/requirements*.txt", "PIP_*", "UV_*"},
     "@pypi",
     NULL},
    {{"*/go/env", "GOPROXY"}, "@go", NULL},
    {{"*"}, "@other", NULL},
};

/* Returns the start of the URL in whose log-in the secret stands, or NULL. */
static const char *url_around(const struct spot *spot)
{
    const char *start = spot->at;

    while (start > spot->line && !strchr(BLANKS "/", start[-1]))
        start--;
    if (start - spot->line < (ptrdiff_t)strlen("http://") || strncmp(start - 3, "://", 3) != 0 ||
        !memchr(spot->at, '@', strcspn(spot->at, BLANKS "/")))
        return NULL;
    for (start -= 3; start > spot->line && isalpha((unsigned char)start[-1]);)
        start--;
    return start;
}

/* A file that git's settings include can have any name, and is known by these sections. */
static bool is_in_git_section(const struct spot *spot)
{
    const char *section = section_of(spot);

    return strncmp(section, "[http \"", strlen("[http \"")) == 0 ||
           strncmp(section, "[url \"", strlen("[url \"")) == 0;
}

char *ef_hosts_find(const char *path, const char *text, const char *at, json_t *routes)
{
    const struct spot spot = {text, line_of(text, at), at, routes};
    const char *url = url_around(&spot);
    size_t i = 0;

    if (*path == '/' && is_in_git_section(&spot))
        path = "/.gitconfig";
    while (!ef_any_pattern_matches(formats[i].paths, path))
        i++;
    if (!url) {
        if (formats[i].find && *path == '/')
            formats[i].find(&spot);
        return formats[i].find == in_netrc ? netrc_word(&spot, "login") : NULL;
    }

    const char *user = strstr(url, "://") + 3;

    if (formats[i].service_of_urls)
        ef_routes_add(routes, formats[i].service_of_urls, url,
                      strcmp(formats[i].service_of_urls, "@other") != 0);
    else
        ef_routes_add_forge(routes, url, NULL);
    return user < at ? ef_spelling_decode(EF_SPELLING_URL, user, (size_t)(at - 1 - user), NULL)
                     : NULL;
}
