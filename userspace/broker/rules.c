#include "broker/rules.h"

#include <string.h>

#include "base/json.h"
#include "broker/graphql.h"
#include "secrets/escapes.h"

#define PATH_SIZE_MAX 4096

/* What is asked for: a request, or one operation in a request of GraphQL. */
struct question {
    const json_t *settings;
    const json_t *credential;
    const struct ef_origin_server *server;
    const char *method;
    const char *path;
};

static bool is_at(const struct ef_target *target, const struct ef_origin_server *server)
{
    return target->is_plain == server->is_plain && ef_target_port(target) == server->port &&
           ef_target_has_host(target, server->host);
}

const json_t *ef_rules_find_route(const json_t *credential, const char *service,
                                  const struct ef_origin_server *server)
{
    const json_t *route = NULL;
    struct ef_target base;
    size_t index = 0;

    json_array_foreach (json_object_get(credential, "routes"), index, route) {
        if ((!service || strcmp(ef_json_string(route, "service"), service) == 0) &&
            !ef_target_parse(ef_json_string(route, "base"), &base) && is_at(&base, server))
            return route;
    }
    return NULL;
}

/* `base` is the path that a route's URLs start with. Registries keep their files elsewhere too. */
static bool target_allows(const char *text, const char *base, const struct question *question)
{
    bool is_head = strcmp(question->method, "HEAD") == 0;
    const char *path = question->path;
    struct ef_target target;

    if (ef_target_parse(text, &target) ||
        (*target.method && strcmp(target.method, question->method) != 0 &&
         !(is_head && strcmp(target.method, "GET") == 0)))
        return false;
    if (!base || strcmp(target.host, "*") != 0) {
        if (!is_at(&target, question->server))
            return false;
    } else if (strncmp(target.path, "/**/", 4) != 0) {
        if (strncmp(path, base, strlen(base)) != 0 || path[strlen(base)] != '/')
            return false;
        path += strlen(base);
    }
    return !*target.path || ef_target_path_matches(target.path, path);
}

static bool list_allows(const json_t *targets, const char *base, const struct question *question)
{
    const json_t *target = NULL;
    size_t index = 0;

    json_array_foreach (targets, index, target) {
        if (target_allows(json_string_value(target), base, question))
            return true;
    }
    return false;
}

static bool is_allowed(const struct question *question)
{
    const json_t *services = json_object_get(question->settings, "services");
    const json_t *route = NULL;
    struct ef_target base;
    size_t index = 0;

    json_array_foreach (json_object_get(question->credential, "routes"), index, route) {
        if (!ef_target_parse(ef_json_string(route, "base"), &base) &&
            is_at(&base, question->server) &&
            list_allows(json_object_get(services, ef_json_string(route, "service")), base.path,
                        question))
            return true;
    }
    return list_allows(json_object_get(question->credential, "targets"), NULL, question);
}

/* The last route to a host is the most particular one, as GitHub's API is beside its git. */
static char *advise(const struct question *question)
{
    const struct ef_origin_server *server = question->server;
    const char *name = ef_json_string(question->credential, "name");
    const char *subject = name;
    const json_t *route = NULL;
    struct ef_target base;
    size_t index = 0;

    json_array_foreach (json_object_get(question->credential, "routes"), index, route) {
        if (!ef_target_parse(ef_json_string(route, "base"), &base) && is_at(&base, server) &&
            (subject == name ||
             (*base.path && strncmp(question->path, base.path, strlen(base.path)) == 0)))
            subject = ef_json_string(route, "service");
    }

    EF_FREE char *port = server->port == (server->is_plain ? 80 : 443)
                             ? ef_strdup("")
                             : ef_format(":%u", server->port);
    EF_FREE char *target =
        ef_format("%s %s%s%s%.300s", question->method, server->is_plain ? "http://" : "",
                  server->host, port, question->path);

    if (subject == name &&
        (!*name || json_array_size(json_object_get(question->credential, "routes")) > 0) &&
        !json_is_true(json_object_get(question->credential, "is_named")))
        return ef_format("%s: that secret belongs to another host, and is not sent here.", target);

    EF_FREE char *remedy = ef_target_parse(target, &base)
                               ? ef_strdup("")
                               : ef_rules_remedy(question->settings, subject, target);

    return ef_format("%s is not among the requests that this secret is sent with.%s", target,
                     remedy);
}

/* Servers differ in whether they decode a path before they resolve its dots and route it. */
static bool is_plain_path(const char *raw, const char *decoded)
{
    for (const char *at = decoded; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("\\;?#%", *at) || (at[0] == '/' && at[1] == '/'))
            return false;
        if (at[0] == '/' && at[1] == '.' && strchr("/", at[2 + (at[2] == '.')]))
            return false;
    }
    return strlen(raw) <= PATH_SIZE_MAX && !strstr(raw, "%00");
}

static bool overrides_request(const struct ef_http_request *request)
{
    static const char *const parts[] = {"method", "original-url", "rewrite-url", "forwarded",
                                        "x-host"};
    const char *query = strchrnul(request->target, '?');
    EF_FREE char *decoded = ef_spelling_decode(EF_SPELLING_URL, query, strlen(query), NULL);

    for (size_t i = 0; i < request->names.count; i++) {
        for (size_t j = 0; j < EF_COUNT(parts); j++) {
            if (strcasestr(request->names.items[i], parts[j]) &&
                !strcasestr(request->names.items[i], "stainless"))
                return true;
        }
    }
    return strstr(decoded, "_method=") || strchr(request->target, '#');
}

static char *judge_graphql(struct question question, struct ef_http_request *request)
{
    EF_AUTO(ef_strings_clear) struct ef_strings mutations = {0};
    const char *endpoint = question.path;
    const char *fault = "its body is larger than 1 MiB, or broken";

    if (strchr(request->target, '?') || ef_http_request_header(request, "Content-Encoding"))
        fault = "it has a query string or a compressed body";
    else if (ef_http_request_hold_body(request, EF_GRAPHQL_SIZE_MAX))
        fault = ef_graphql_read(request->held, request->held_size, &mutations);
    if (fault)
        return ef_format("POST %s%s gets no secret: %s.", request->server.host, endpoint, fault);
    /* The server must read the body as it was read here. */
    ef_http_request_set_header(request, "Content-Type",
                               ef_strdup("application/json; charset=utf-8"));
    question.method = "MUTATION";
    for (size_t i = 0; i < mutations.count; i++) {
        EF_FREE char *path = ef_format("%s/%s", endpoint, mutations.items[i]);

        question.path = path;
        if (!is_allowed(&question))
            return advise(&question);
    }
    return NULL;
}

char *ef_rules_judge(const json_t *settings, const json_t *credential,
                     struct ef_http_request *request)
{
    EF_FREE char *path = ef_copy(request->target, strcspn(request->target, "?"));
    EF_FREE char *decoded = ef_spelling_decode(EF_SPELLING_URL, path, strlen(path), NULL);
    struct question question = {settings, credential, &request->server, request->method, path};
    struct question as_graphql = question;

    as_graphql.method = "QUERY";
    if (!is_plain_path(path, decoded))
        return ef_format("%s %s gets no secret: its path has a dot segment, or an encoding that "
                         "servers read in different ways.",
                         request->method, request->server.host);
    if (overrides_request(request) || strcmp(request->method, "TRACE") == 0 ||
        request->parser.upgrade)
        return ef_format(
            "%s %s gets no secret: it asks for another method, URL or protocol, or for an echo.",
            request->method, request->server.host);
    /* GitLab's API has an encoded slash in each project's name, and routes before it decodes. */
    if (!strstr(path, "/api/v4/projects/") && is_allowed(&question))
        question.path = decoded;
    if (is_allowed(&question))
        return NULL;
    if (strcmp(request->method, "POST") == 0 && is_allowed(&as_graphql))
        return judge_graphql(as_graphql, request);
    return advise(&question);
}

/* A tool has chosen the target, and the user will paste the command into a shell. */
char *ef_rules_remedy(const json_t *settings, const char *subject, const char *target)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 -._~/%@:+,=";

    if (subject[strspn(subject, plain)] || strchr(subject, ' ') || target[strspn(target, plain)])
        return ef_strdup("");
    if (json_is_true(json_object_get(settings, "takes_allow")))
        return ef_format(
            " Its owner can allow that, outside the fence, with `envfence allow %s '%s'`.", subject,
            target);
    return ef_format(" Its owner can allow that with the policy line `send %s to \"%s\"`.", subject,
                     target);
}
