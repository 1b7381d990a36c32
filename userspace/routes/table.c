#include "routes/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/path.h"
#include "policy/resolve/found_files.h"
#include "policy/target.h"
#include "routes/hosts.h"
#include "routes/route.h"
#include "routes/user_settings.h"

bool ef_policy_sends(const struct ef_policy *policy, const char *name)
{
    return ef_policy_find(policy, EF_KEYWORD_SEND, name) != NULL;
}

bool ef_git_has_helper(bool is_built_in)
{
    EF_AUTO(ef_strings_clear) struct ef_strings helpers = {0};
    EF_FREE char *settings = ef_user_settings_read(EF_SETTINGS_OF_GIT);

    ef_settings_find(settings, "helper", &helpers);
    for (size_t i = 0; i < helpers.count; i++) {
        if (*helpers.items[i] && !(is_built_in && *helpers.items[i] == '!'))
            return true;
    }
    return false;
}

/*
 * Returns, by a variable's name, the routes of its references in the user-level settings. A
 * project's file does not count, since a tool could have written it.
 */
static json_t *find_references(void)
{
    static const char *const formats[EF_SETTINGS_OF_COUNT] = {
        [EF_SETTINGS_OF_NPM] = "/.npmrc", [EF_SETTINGS_OF_YARN] = "/.yarnrc.yml"};
    json_t *references = json_object();

    for (enum ef_settings_of client = 0; client < EF_SETTINGS_OF_COUNT; client++) {
        EF_FREE char *text = formats[client] ? ef_user_settings_read(client) : NULL;

        for (const char *at = text; at && (at = strstr(at, "${")); at++) {
            EF_FREE char *name = ef_copy(at + 2, strcspn(at + 2, "}?:-\n"));
            json_t *routes = json_array();

            free(ef_hosts_find(formats[client], text, at, routes));
            json_array_extend(routes, json_object_get(references, name));
            json_object_set_new(references, name, routes);
        }
    }
    return references;
}

/* Some clients take their host from one variable, and their token from another. */
static void add_by_variables(const char *name, const char *token, json_t *routes)
{
    static const char cargo[] = "CARGO_REGISTRIES_";
    const char *gitlab = getenv("GITLAB_HOST") ? getenv("GITLAB_HOST") : getenv("GL_HOST");
    const char *end = strrchr(name, '_');

    if ((strcmp(name, "GH_ENTERPRISE_TOKEN") == 0 ||
         strcmp(name, "GITHUB_ENTERPRISE_TOKEN") == 0) &&
        getenv("GH_HOST"))
        ef_routes_add_forge(routes, getenv("GH_HOST"), "@github");
    if (strcmp(name, "GITLAB_TOKEN") == 0 && gitlab)
        ef_routes_add_forge(routes, gitlab, "@gitlab");
    /* GitLab's runner can give git a credential helper that prints this variable. */
    if (strcmp(name, "CI_JOB_TOKEN") == 0)
        ef_routes_add(routes, "@git", getenv("CI_SERVER_URL"), false);
    if (strncmp(token, "hf_", strlen("hf_")) == 0)
        ef_routes_add(routes, "@huggingface", getenv("HF_ENDPOINT"), true);
    if (strncmp(name, cargo, strlen(cargo)) == 0 && end >= name + strlen(cargo)) {
        EF_FREE char *registry =
            ef_copy(name + strlen(cargo), (size_t)(end - name) - strlen(cargo));

        ef_hosts_find_for_cargo(registry, routes);
    }
}

static bool have_host(const json_t *routes, const char *text)
{
    const json_t *route = NULL;
    struct ef_target target;
    struct ef_target base;
    size_t index = 0;

    json_array_foreach (routes, index, route) {
        if (!ef_target_parse(text, &target) &&
            !ef_target_parse(ef_json_string(route, "base"), &base) &&
            strcmp(target.host, base.host) == 0)
            return true;
    }
    return false;
}

/* Many files call a secret `password`. One that has a host by such a name goes to no other. */
static json_t *find_targets(const struct ef_policy *policy, const json_t *credential)
{
    const json_t *routes = json_object_get(credential, "routes");
    bool is_free =
        json_array_size(routes) == 0 || json_is_true(json_object_get(credential, "is_named"));
    json_t *targets = json_array();

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->send.name && *rule->send.name != '@' &&
            strcasecmp(rule->send.name, ef_json_string(credential, "name")) == 0 &&
            (is_free || have_host(routes, rule->send.target)))
            json_array_append_new(targets, json_string(rule->send.target));
    }
    return targets;
}

/* A prefix says whose token it is, but an employer's own GitHub gives the same prefixes. */
static void add_by_prefix(const json_t *all, json_t *credential, const json_t *own_routes)
{
    json_auto_t *routes = json_array();
    const json_t *other = NULL;
    const json_t *target = NULL;
    size_t i = 0;
    size_t j = 0;

    ef_routes_add_provider(routes, ef_json_string(credential, "value"),
                           json_is_true(json_object_get(credential, "is_projects")));
    if (json_array_size(routes) == 0)
        return;
    json_array_foreach (all, i, other) {
        if (!json_equal(json_object_get(other, "value"), json_object_get(credential, "value")))
            continue;
        json_array_foreach (json_array_get(own_routes, i), j, target) {
            if (!have_host(routes, ef_json_string(target, "base")))
                return;
        }
        json_array_foreach (json_object_get(other, "targets"), j, target) {
            if (!have_host(routes, json_string_value(target)))
                return;
        }
    }
    json_array_extend(json_object_get(credential, "routes"), routes);
}

static void add_host(json_t *hosts, const char *text)
{
    struct ef_target target;

    if (!text || ef_target_parse(text, &target))
        return;

    json_auto_t *host = json_sprintf("http%s://%s:%u", target.is_plain ? "" : "s", target.host,
                                     ef_target_port(&target));

    json_object_set(hosts, json_string_value(host), host);
}

/*
 * git asks for a log-in only after a refusal, on the same connection. So TLS has to be ended here
 * at each host that a helper may know. A tool can have added a remote, which gives it no secret.
 */
static void add_hosts_of_helpers(json_t *hosts)
{
    EF_AUTO(ef_strings_clear) struct ef_strings urls = {0};
    EF_FREE char *settings = ef_user_settings_read(EF_SETTINGS_OF_GIT);
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;
    static const char *const files[] = {".git/config", ".gitmodules", ".lfsconfig"};

    for (const char *const *host = (const char *const[]){"github.com", "gitlab.com",
                                                         "bitbucket.org", "codeberg.org", NULL};
         *host; host++)
        add_host(hosts, *host);
    for (size_t i = 0; top && i < EF_COUNT(files); i++) {
        EF_FREE char *path = ef_format("%s/%s", top, files[i]);
        EF_FREE char *text = ef_dependency_read(path);

        ef_settings_find(text ? text : "", "url", &urls);
        ef_settings_find(text ? text : "", "pushurl", &urls);
    }
    for (const char *at = settings; (at = strstr(at, " \"http")); at++)
        ef_strings_add(&urls, at + 2);
    for (size_t i = 0; i < urls.count && i < 100; i++) {
        EF_FREE char *base =
            strncmp(urls.items[i], "http", 4) == 0 ? ef_route_base(urls.items[i], false) : NULL;

        add_host(hosts, base);
    }
}

static json_t *list_services(const struct ef_policy *policy)
{
    json_t *services = json_object();

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (!rule->send.name || *rule->send.name != '@')
            continue;
        if (!json_object_get(services, rule->send.name))
            json_object_set_new(services, rule->send.name, json_array());
        json_array_append_new(json_object_get(services, rule->send.name),
                              json_string_nocheck(rule->send.target));
    }
    return services;
}

static json_t *list_hosts(const json_t *credentials, const json_t *services)
{
    json_auto_t *hosts = json_object();
    json_t *list = json_array();
    const json_t *credential = NULL;
    const char *key = NULL;
    json_t *item = NULL;
    size_t i = 0;
    size_t j = 0;

    json_array_foreach (credentials, i, credential) {
        json_array_foreach (json_object_get(credential, "routes"), j, item) {
            if (json_object_get(services, ef_json_string(item, "service")))
                add_host(hosts, ef_json_string(item, "base"));
        }
        json_array_foreach (json_object_get(credential, "targets"), j, item)
            add_host(hosts, json_string_value(item));
    }
    if (json_object_get(services, "@git") && ef_git_has_helper(false))
        add_hosts_of_helpers(hosts);
    json_object_foreach (hosts, key, item)
        json_array_append(list, item);
    return list;
}

json_t *ef_route_table_make(const struct ef_policy *policy, const json_t *credentials)
{
    json_auto_t *references = find_references();
    json_auto_t *own_routes = json_array();
    json_t *services = list_services(policy);
    json_t *all = json_deep_copy(credentials);
    json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (all, index, credential) {
        json_t *routes = json_object_get(credential, "routes");
        const char *name = ef_json_string(credential, "name");

        json_object_set_new(credential, "targets", find_targets(policy, credential));
        if (json_is_true(json_object_get(credential, "is_in_use"))) {
            json_array_extend(routes, json_object_get(references, name));
            add_by_variables(name, ef_json_string(credential, "value"), routes);
        }
        json_array_append_new(own_routes, json_copy(routes));
    }
    json_array_foreach (all, index, credential) {
        if (json_is_true(json_object_get(credential, "is_in_use")) &&
            json_array_size(json_array_get(own_routes, index)) == 0)
            add_by_prefix(all, credential, own_routes);
    }
    return json_pack("{s:o, s:o, s:o}", "hosts", list_hosts(all, services), "credentials", all,
                     "services", services);
}
