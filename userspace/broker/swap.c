#include "broker/swap.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "broker/aws.h"
#include "broker/rules.h"
#include "broker/settings.h"
#include "secrets/escapes.h"
#include "secrets/names.h"
#include "secrets/stand_in.h"

#define SCHEME_MAX 32

/* A server may store any other header, and show it to whoever asks later. */
static bool is_for_credentials(const char *name)
{
    static const char *const patterns[] = {
        "authorization", "x-auth*", "*api-key",           "*apikey", "*api_key",
        "*-token",       "token",   "*-subscription-key", NULL};
    EF_FREE char *lower = ef_strdup(name);

    for (char *at = lower; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at | ' ' : *at);
    return ef_any_pattern_matches(patterns, lower) && !strstr(lower, "-meta-");
}

static char *encode(const char *text)
{
    char *encoded = ef_alloc(BASE64_ENCODE_RAW_LENGTH(strlen(text)) + 1, 1);

    base64_encode_raw(encoded, strlen(text), (const uint8_t *)text);
    return encoded;
}

/* Returns where the stand-in is all of the token, or in Basic all of the password or the user. */
static const char *find_stand_in(const char *text, bool is_basic, const char *stand_in)
{
    size_t length = strlen(stand_in);
    size_t before = strlen(text) - length;

    if (strlen(text) < length || length == 0)
        return NULL;
    if (strcmp(text + before, stand_in) == 0 &&
        (is_basic ? text + before == strchrnul(text, ':') + 1
                  : before == 0 || (before <= SCHEME_MAX && strchr(" =", text[before - 1]))))
        return text + before;
    return is_basic && strncmp(text, stand_in, length) == 0 && text[length] == ':' ? text : NULL;
}

struct swap {
    const json_t *settings;
    const json_t *credentials;
    struct ef_http_request *request;
    struct ef_scrubber *scrubber;
};

/* One secret may stand in several files, each with its own host. It changes `*text`, or refuses. */
static char *swap_in(const struct swap *swap, char **text, bool is_basic)
{
    EF_FREE char *refusal = NULL;
    const json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (swap->credentials, index, credential) {
        const char *stand_in = ef_json_string(credential, "stand_in");
        const char *at = find_stand_in(*text, is_basic, stand_in);
        char *objection = at ? ef_rules_judge(swap->settings, credential, swap->request) : NULL;

        if (objection && (!refusal || !strchr(refusal, '`'))) {
            free(refusal);
            refusal = objection;
            continue;
        }
        free(objection);
        if (!at || objection)
            continue;

        EF_FREE char *value = ef_credential_value(credential);
        EF_FREE char *before = *text;

        *text = ef_format("%.*s%s%s", (int)(at - before), before, value ? value : "",
                          at + strlen(stand_in));
        if (!value || strpbrk(value, "\r\n"))
            return ef_format("The secret for %s cannot be sent: the keyring is locked or lacks it, "
                             "or it has several lines.",
                             swap->request->server.host);
        ef_scrubber_add(swap->scrubber, value, stand_in);
        return NULL;
    }
    return EF_TAKE(refusal);
}

static char *swap_header(const struct swap *swap, size_t index)
{
    const char *value = swap->request->values.items[index];
    bool is_basic = strncasecmp(value, "Basic ", strlen("Basic ")) == 0;
    const char *encoded = is_basic ? value + strlen("Basic ") : "";
    EF_FREE char *text =
        is_basic ? ef_base64_decode_text(encoded, strlen(encoded)) : ef_strdup(value);

    if (!text || !ef_holds_stand_in(text, strlen(text)))
        return NULL;

    EF_FREE char *original = ef_strdup(text);
    EF_FREE char *original_encoded = ef_strdup(encoded);
    char *refusal = swap_in(swap, &text, is_basic);

    /* A key of two parts goes as the user and the password. */
    if (!refusal && is_basic && ef_holds_stand_in(text, strlen(text)))
        refusal = swap_in(swap, &text, is_basic);
    if (refusal || strcmp(text, original) == 0)
        return refusal;

    EF_FREE char *real_encoded = encode(text);

    if (is_basic)
        ef_scrubber_add(swap->scrubber, real_encoded, original_encoded);
    free(swap->request->values.items[index]);
    swap->request->values.items[index] =
        is_basic ? ef_format("Basic %s", real_encoded) : EF_TAKE(text);
    return NULL;
}

char *ef_swap_secrets(const json_t *settings, struct ef_http_request *request,
                      struct ef_scrubber *scrubber)
{
    json_auto_t *credentials = ef_settings_credentials(settings);
    const struct swap swap = {settings, credentials, request, scrubber};

    if (ef_aws_is_signed(request))
        return ef_aws_sign_again(settings, credentials, request, scrubber);
    for (size_t i = 0; i < request->names.count; i++) {
        char *refusal = is_for_credentials(request->names.items[i]) ? swap_header(&swap, i) : NULL;

        if (refusal)
            return refusal;
    }
    /* GitHub and GitLab give these with a repository's other facts. Only their APIs are edited. */
    if (scrubber->secrets.count > 0 &&
        (strstr(request->target, "/repos") || strstr(request->target, "/api/v4/")) &&
        !strstr(request->target, "/contents/") && !strstr(request->target, "/repository/") &&
        !strstr(request->target, ".git/")) {
        ef_scrubber_add_field(scrubber, "temp_clone_token");
        ef_scrubber_add_field(scrubber, "runners_token");
    }
    return NULL;
}
