#include "routes/route.h"

#include <string.h>

#include "base/memory.h"
#include "policy/target.h"

char *ef_route_base(const char *text, bool keeps_path)
{
    EF_FREE char *url = ef_copy(text, strcspn(text, " \t\r\n\"'<>,;?#"));
    char *scheme_end = strstr(url, "://");
    char *host = scheme_end ? scheme_end + 3 : url + strspn(url, "/");
    char *sign = memrchr(host, '@', strcspn(host, "/"));
    bool is_plain = scheme_end && scheme_end - url >= 4 && strncmp(scheme_end - 4, "http", 4) == 0;
    struct ef_target target;

    if (scheme_end && !is_plain &&
        (scheme_end - url < 5 || strncmp(scheme_end - 5, "https", 5) != 0))
        return NULL;
    host = sign ? sign + 1 : host;

    size_t length = keeps_path ? strlen(host) : strcspn(host, "/");

    while (length > 0 && strchr("/:", host[length - 1]))
        length--;

    EF_FREE char *base = ef_format("http%s://%.*s", is_plain ? "" : "s", (int)length, host);

    return strchr(base, '*') || ef_target_parse(base, &target) ? NULL : EF_TAKE(base);
}

void ef_routes_add(json_t *routes, const char *service, const char *url, bool keeps_path)
{
    EF_FREE char *base = url ? ef_route_base(url, keeps_path) : NULL;

    if (base)
        json_array_append_new(routes, json_pack("{s:s, s:s}", "service", service, "base", base));
}

static void add_below(json_t *routes, const char *service, const char *base, const char *path)
{
    EF_FREE char *url = ef_format("%s%s", base, path);

    ef_routes_add(routes, service, url, true);
}

/* gh's own rules: github.com, github.localhost and ghe.com's hosts have an API host of their own.
 */
void ef_routes_add_forge(json_t *routes, const char *url, const char *service)
{
    EF_FREE char *base = ef_route_base(url, false);
    const char *host = base ? strchr(base, '/') + 2 : NULL;

    if (!base)
        return;
    ef_routes_add(routes, "@git", base, false);
    if (strcmp(host, "github.com") == 0 ||
        strcmp(strrchr(host, '.') && strlen(host) > 8 ? host + strlen(host) - 8 : "", ".ghe.com") ==
            0) {
        add_below(routes, "@github", "https://api.", host);
    } else if (strcmp(host, "github.localhost") == 0) {
        add_below(routes, "@github", "http://api.", host);
    } else if (service && strcmp(service, "@github") == 0) {
        add_below(routes, service, base, "/api");
        add_below(routes, service, base, "/api/v3");
    } else if (strcmp(host, "gitlab.com") == 0 || (service && strcmp(service, "@gitlab") == 0)) {
        add_below(routes, "@gitlab", base, "/api/v4");
    }
}

/* A model's key costs money, so one that only stood in the user's shell is not sent. */
void ef_routes_add_provider(json_t *routes, const char *token, bool is_projects_own)
{
    static const struct {
        const char *prefix;
        const char *service; /* NULL for a forge */
        const char *host;
    } providers[] = {
        {"ghp_", NULL, "github.com"},
        {"ghp_", "@npm", "npm.pkg.github.com"},
        {"gho_", NULL, "github.com"},
        {"ghu_", NULL, "github.com"},
        {"ghs_", NULL, "github.com"},
        {"ghs_", "@npm", "npm.pkg.github.com"},
        {"github_pat_", NULL, "github.com"},
        {"glpat-", NULL, "gitlab.com"},
        {"npm_", "@npm", "registry.npmjs.org"},
        {"npm_", "@npm", "registry.yarnpkg.com"},
        {"hf_", "@huggingface", "huggingface.co"},
        {"hf_", "@models", "router.huggingface.co"},
        {"sk-ant-api", "@models", "api.anthropic.com"},
        {"sk-proj-", "@models", "api.openai.com"},
        {"sk-svcacct-", "@models", "api.openai.com"},
        {"sk-or-v1-", "@models", "openrouter.ai"},
        {"AIzaSy", "@models", "generativelanguage.googleapis.com"},
        {"gsk_", "@models", "api.groq.com"},
        {"xai-", "@models", "api.x.ai"},
        {"pplx-", "@models", "api.perplexity.ai"},
    };

    for (size_t i = 0; i < EF_COUNT(providers); i++) {
        if (strncmp(token, providers[i].prefix, strlen(providers[i].prefix)) != 0)
            continue;
        if (!providers[i].service)
            ef_routes_add_forge(routes, providers[i].host, NULL);
        else if (is_projects_own || strcmp(providers[i].service, "@models") != 0)
            ef_routes_add(routes, providers[i].service, providers[i].host, false);
    }
}
