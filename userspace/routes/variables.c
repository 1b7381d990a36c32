#include "routes/variables.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/json.h"
#include "host/own_files.h"
#include "mount_helper/protocol.h"
#include "policy/match.h"
#include "policy/target.h"
#include "routes/protocol.h"
#include "routes/table.h"
#include "routes/user_settings.h"

#define ADDRESS_START "http://127.0.0.1:"
#define GIT_SETTINGS "GIT_CONFIG_PARAMETERS"
#define GIT_SETTINGS_START "'envfence.broker'='true'"

/* SSL_CERT_FILE alone would not do for git, npm, pip, the AWS CLI or Node. */
const char *const ef_variables_of_roots[] = {"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE",
                                             "CURL_CA_BUNDLE",      "REQUESTS_CA_BUNDLE",
                                             "GIT_SSL_CAINFO",      "PIP_CERT",
                                             "AWS_CA_BUNDLE",       "CARGO_HTTP_CAINFO",
                                             "DENO_CERT",           NULL};

/* Yarn 4 obeys only its own. The first half is for https. */
static const char *const proxies[] = {"HTTPS_PROXY", "https_proxy", "YARN_HTTPS_PROXY",
                                      "HTTP_PROXY",  "http_proxy",  "YARN_HTTP_PROXY"};

/* A CA in a client's own settings outranks the usual variable, and one of these outranks that. */
static const struct {
    enum ef_settings_of client;
    const char *key;
    const char *variable;
} overrides[] = {
    {EF_SETTINGS_OF_NPM, "cafile", "npm_config_cafile"},
    {EF_SETTINGS_OF_YARN, "httpsCaFilePath", "YARN_HTTPS_CA_FILE_PATH"},
};

static void allow(struct ef_policy *found, const char *name, const char *value)
{
    ef_policy_add_found(found, EF_KEYWORD_ALLOW, name, value);
}

void ef_broker_variables_allow(struct ef_policy *found)
{
    for (const char *const *name = ef_variables_of_roots; *name; name++)
        allow(found, *name, EF_COPIES_FOLDER "/*");
    for (size_t i = 0; i < EF_COUNT(overrides); i++)
        allow(found, overrides[i].variable, EF_COPIES_FOLDER "/*");
    for (size_t i = 0; i < EF_COUNT(proxies); i++)
        allow(found, proxies[i], ADDRESS_START "*");
    allow(found, EF_BROKER_VARIABLE, ADDRESS_START "*");
    allow(found, "NO_PROXY", NULL);
    allow(found, "no_proxy", NULL);
    allow(found, "NODE_USE_ENV_PROXY", "1");
    allow(found, "GIT_SSH", "/*/clients/ssh");
    allow(found, GIT_SETTINGS, GIT_SETTINGS_START "*");
}

static void set(json_t *entries, const struct ef_image *image, const char *name, const char *value)
{
    EF_FREE char *entry = ef_format("%s=%s", name, value);

    if (!ef_policy_assigns(&image->policy, name))
        json_array_append_new(entries, ef_json_text(entry));
}

/* Returns the caller's value if the policy lets that in, and else NULL. */
static const char *allowed_value(const struct ef_image *image, const char *name)
{
    EF_FREE char *entry = getenv(name) ? ef_format("%s=%s", name, getenv(name)) : NULL;

    return entry &&
                   ef_tables_match(image->tables, EF_START_OUTSIDER, entry).reason == EF_REASON_NONE
               ? getenv(name)
               : NULL;
}

/* `exception` is an entry of NO_PROXY: a host, which stands for those below it too. */
static bool covers_any(const char *exception, const json_t *hosts, bool *has_plain)
{
    EF_FREE char *domain = ef_copy(exception + strspn(exception, "*."),
                                   strcspn(exception + strspn(exception, "*."), ":"));
    EF_FREE char *below = ef_format("*.%s", domain);
    const json_t *host = NULL;
    struct ef_target target;
    bool covers = false;
    size_t index = 0;

    json_array_foreach (hosts, index, host) {
        if (ef_target_parse(json_string_value(host), &target))
            continue;
        *has_plain |= target.is_plain;
        covers |= strcmp(exception, "*") == 0 || ef_target_has_host(&target, domain) ||
                  ef_pattern_matches(below, target.host);
    }
    return covers;
}

/* A brokered host must not be an exception here. The broker itself obeys the user's list. */
static void set_proxies(json_t *entries, const struct ef_image *image, const struct ef_offer *offer,
                        const char *address)
{
    EF_AUTO(ef_strings_clear) struct ef_strings kept = {0};
    const char *own = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    EF_FREE char *all = ef_format("%s,localhost,127.0.0.1,::1", own ? own : "");
    bool has_plain = false;

    for (char *rest = all, *exception; (exception = strsep(&rest, ", "));) {
        if (*exception && !covers_any(exception, offer->hosts, &has_plain))
            ef_strings_add_once(&kept, exception);
    }

    EF_FREE char *exceptions = ef_strings_join(&kept, ",");

    set(entries, image, "NO_PROXY", exceptions);
    set(entries, image, "no_proxy", exceptions);
    for (size_t i = 0; i < EF_COUNT(proxies) / (has_plain ? 1 : 2); i++)
        set(entries, image, proxies[i], address);
    /* Node warns of this setting, so it is there only for an application that has a key. */
    if (offer->is_for_applications)
        set(entries, image, "NODE_USE_ENV_PROXY", "1");
}

static void set_roots(json_t *entries, const struct ef_image *image, const struct ef_offer *offer)
{
    for (const char *const *name = ef_variables_of_roots; *name; name++)
        set(entries, image, *name,
            name == ef_variables_of_roots ? offer->extra_roots : offer->roots);
    for (size_t i = 0; i < EF_COUNT(overrides); i++) {
        EF_FREE char *settings = ef_user_settings_read(overrides[i].client);
        EF_FREE char *value = ef_settings_find_first(settings, overrides[i].key);

        if (value)
            set(entries, image, overrides[i].variable, offer->roots);
    }
}

static void add_git_setting(struct ef_strings *settings, const char *key, const char *folder,
                            const char *program)
{
    EF_FREE char *setting = ef_format("'%s'='%s%s'", key, folder, program);

    ef_strings_add(settings, setting);
}

/* After a log-in git has each helper store it, which the user's own could only fail at. */
static void set_for_git(json_t *entries, const struct ef_image *image, const struct ef_offer *offer,
                        const char *folder)
{
    EF_AUTO(ef_strings_clear) struct ef_strings settings = {0};

    ef_strings_add(&settings, GIT_SETTINGS_START);
    if (offer->has_git_helper && ef_git_has_helper(true))
        add_git_setting(&settings, "credential.helper", "", "");
    if (offer->has_git_helper)
        add_git_setting(&settings, "credential.helper", folder, "/git-credential-envfence");
    if (offer->has_gnupg)
        add_git_setting(&settings, "gpg.program", folder, "/git-gpg");
    if (offer->has_ssh)
        add_git_setting(&settings, "gpg.ssh.program", folder, "/git-ssh-keygen");
    if (settings.count == 1)
        return;
    if (allowed_value(image, GIT_SETTINGS))
        ef_strings_add(&settings, getenv(GIT_SETTINGS));

    EF_FREE char *joined = ef_strings_join(&settings, " ");

    set(entries, image, GIT_SETTINGS, joined);
}

json_t *ef_broker_variables_make(const struct ef_image *image, const struct ef_offer *offer)
{
    EF_FREE char *address = ef_format(ADDRESS_START "%u", offer->port);
    EF_FREE char *folder = ef_own_file_find("clients");
    json_t *entries = json_array();

    set(entries, image, EF_BROKER_VARIABLE, address);
    if (offer->has_proxy)
        set_proxies(entries, image, offer, address);
    if (offer->roots)
        set_roots(entries, image, offer);
    if (!folder || strpbrk(folder, " ':"))
        return entries;
    set_for_git(entries, image, offer, folder);
    if (offer->has_ssh) {
        EF_FREE char *ssh = ef_format("%s/ssh", folder);
        EF_FREE char *path =
            ef_format("%s:%s", folder, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");

        /* A login shell resets PATH, and git should work there too. */
        set(entries, image, "GIT_SSH", ssh);
        set(entries, image, "PATH", path);
    }
    return entries;
}
