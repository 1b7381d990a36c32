#include "broker/aws_calls.h"

#include <string.h>

#include "secrets/escapes.h"
#include "secrets/names.h"

/* Appends each value of `Action` in a form or a query string. */
static void add_actions(const char *form, struct ef_strings *actions)
{
    EF_FREE char *decoded = ef_spelling_decode(EF_SPELLING_URL, form, strlen(form), NULL);

    for (const char *at = decoded; (at = strcasestr(at, "Action=")); at++) {
        EF_FREE char *action =
            ef_copy(at + strlen("Action="), strcspn(at + strlen("Action="), "&"));

        if (at == decoded || strchr("?&;", at[-1]))
            ef_strings_add(actions, action);
    }
}

static bool names_credential(const char *action)
{
    static const char *const words[] = {
        "credential",           "accesskey", "access-key", "token",     "assume-role", "assumerole",
        "loginprofile",         "password",  "keypair",    "presigned", "signin",      "mfadevice",
        "keys-and-certificate", "apikey"};
    static const char *const harmless[] = {"List*",
                                           "*.List*",
                                           "Describe*",
                                           "*.Describe*",
                                           "Delete*",
                                           "*.Delete*",
                                           "UpdateAssumeRolePolicy",
                                           "GetAccountPasswordPolicy",
                                           "/model/*/count-tokens",
                                           NULL};

    for (size_t i = 0; i < EF_COUNT(words); i++) {
        if (strcasestr(action, words[i]))
            return !ef_any_pattern_matches(harmless, action);
    }
    return false;
}

bool ef_aws_call_mints(const struct ef_http_request *request, const char *service)
{
    static const char *const minters[] = {"sts",          "sso*",
                                          "awsssoportal", "cognito-identity",
                                          "eks-auth",     "rolesanywhere",
                                          "signin",       "s3express",
                                          "*-db",         NULL};
    EF_AUTO(ef_strings_clear) struct ef_strings actions = {0};
    bool is_minter = ef_any_pattern_matches(minters, service);

    if (strcmp(service, "s3") == 0)
        return strstr(request->target, "/accessgrantsinstance/") != NULL;
    add_actions(request->target, &actions);
    add_actions(request->held, &actions);
    for (size_t i = 0; i < request->names.count; i++) {
        if (strcasecmp(request->names.items[i], "X-Amz-Target") == 0)
            ef_strings_add(&actions, request->values.items[i]);
    }
    if (is_minter)
        return actions.count != 1 || strcmp(actions.items[0], "GetCallerIdentity") != 0;

    EF_FREE char *path =
        ef_spelling_decode(EF_SPELLING_URL, request->target, strcspn(request->target, "?"), NULL);

    ef_strings_add(&actions, path);
    for (size_t i = 0; i < actions.count; i++) {
        if (names_credential(actions.items[i]))
            return true;
    }
    return false;
}
