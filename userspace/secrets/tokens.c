#include "secrets/tokens.h"

#include <ctype.h>
#include <string.h>

#include "secrets/stand_in.h"
#include "secrets/values.h"

#define JUDGED_MAX 256 /* bytes of a token that are looked at, so that the work stays linear */
#define BODY_MIN 12
#define LONG_RUN 16
#define KEY_BODY_MIN 40
#define USER_TOKEN_MIN 20
#define USERINFO_MAX 4096

/* A token may also follow an escape, as in "a\nTOKEN" and in a%3DTOKEN. */
static bool starts_word(const char *text, const char *at)
{
    return at == text || !isalnum((unsigned char)at[-1]) || (at - text >= 2 && at[-2] == '\\') ||
           (at - text >= 3 && at[-3] == '%');
}

/* Leaves out what only follows a token: a full stop, `.git`, or the rest of a path. */
static size_t token_length(const char *token, size_t prefix, size_t limit)
{
    size_t length = prefix;

    while (length < limit && (ef_base64_has_character((unsigned char)token[length]) ||
                              token[length] == '.' || token[length] == '='))
        length++;
    for (size_t end = length; end > prefix; end--) {
        if (token[end - 1] == '.' || (token[end - 1] == '/' && length - end >= 3))
            length = end - 1;
        else if (!islower((unsigned char)token[end - 1]))
            break;
    }
    return length;
}

static bool has_long_run(const char *body, size_t length)
{
    size_t run = 0;

    for (size_t i = 0; i < length && run < LONG_RUN; i++)
        run = isalnum((unsigned char)body[i]) ? run + 1 : 0;
    return run >= LONG_RUN;
}

/* A prefix also starts identifiers, such as gsk_transform_new and sk-ecdsa-sha2-nistp256. */
static bool is_token(const struct ef_definition *definition, const char *token, size_t length)
{
    const struct ef_shape *shape = ef_definition_match_shape(definition, token, length);

    if (!shape || length < shape->prefix_length + BODY_MIN || ef_holds_stand_in(token, length))
        return false;

    size_t body_length = length - shape->prefix_length;
    EF_FREE char *body = ef_copy(token + shape->prefix_length, body_length);

    return (ef_value_is_random(body, body_length) ||
            (!shape->needs_length && has_long_run(body, body_length))) &&
           !ef_value_has_placeholder(body);
}

void ef_find_shapes(const struct ef_definition *definition, const char *text,
                    struct ef_secrets *found)
{
    for (const char *at = text; (at = ef_definition_skip_to_shape(definition, at)); at++) {
        if (!starts_word(text, at))
            continue;

        size_t prefix = ef_definition_match_prefix(definition, at);

        if (prefix == 0 || !is_token(definition, at, token_length(at, prefix, JUDGED_MAX)))
            continue;

        size_t length = token_length(at, prefix, SIZE_MAX);

        ef_secrets_add(found, text, at, length, EF_SECRET_SHAPE, EF_SPELLING_PLAIN);
        at += length - 1;
    }
}

/* Returns the length of a blank or a line's end, which in a string may be written as \n or \\n. */
static size_t gap_at(const char *at)
{
    size_t backslashes = at[0] != '\\' ? 0 : at[1] != '\\' ? 1 : 2;

    if (backslashes > 0)
        return at[backslashes] == 'n' || at[backslashes] == 'r' ? backslashes + 1 : 0;
    return isspace((unsigned char)*at) != 0;
}

/*
 * The body may be cut into a program's strings, or have headers or comment marks, so it is all up
 * to the END line. Code that only mentions both lines has no long run of Base64 between them.
 */
static void add_key_body(const char *text, const char *start, const char *end,
                         struct ef_secrets *found)
{
    const char *first = NULL;
    const char *last = NULL;
    size_t longest = 0;
    size_t run = 0;

    for (const char *at = start; at < end; at++) {
        size_t gap = gap_at(at);

        if (gap > 0 || !(ef_base64_has_character((unsigned char)*at) || *at == '=')) {
            at += gap > 0 ? gap - 1 : 0;
            run = 0;
            continue;
        }
        first = first ? first : at;
        last = at;
        if (++run > longest)
            longest = run;
    }
    if (longest >= KEY_BODY_MIN && !ef_holds_stand_in(first, (size_t)(last + 1 - first)))
        ef_secrets_add(found, text, first, (size_t)(last + 1 - first), EF_SECRET_PRIVATE_KEY,
                       EF_SPELLING_BACKSLASH);
}

/* A key that was cut short has no END line. */
static const char *end_of_base64_lines(const char *at)
{
    for (size_t gap; (gap = gap_at(at)) || isalnum((unsigned char)*at) || *at == '+' ||
                     *at == '/' || *at == '=';)
        at += gap ? gap : 1;
    return at;
}

void ef_find_private_keys(const char *text, struct ef_secrets *found)
{
    for (const char *at = text; (at = strstr(at, "-----BEGIN "));) {
        const char *label = at + strlen("-----BEGIN ");
        size_t length = strspn(label, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ");

        at = label + length;
        if (!memmem(label, length, "PRIVATE KEY", strlen("PRIVATE KEY")) ||
            strncmp(at, "-----", 5) != 0)
            continue;
        at += 5;

        const char *dashes = strstr(at, "-----");
        const char *end =
            dashes && strncmp(dashes, "-----END", 8) == 0 ? dashes : end_of_base64_lines(at);

        add_key_body(text, at, end, found);
        at = end;
    }
}

static bool is_password(const char *at, size_t length)
{
    EF_FREE char *value = ef_spelling_decode(EF_SPELLING_URL, at, length, NULL);

    return length >= 3 && !ef_value_is_dummy(value) && !ef_value_is_reference(value) &&
           !ef_holds_stand_in(at, length) && strcmp(value, "x-oauth-basic") != 0;
}

/* People leave `@`, `#` and `?` in a password as they are, so the host follows the last `@`. */
void ef_find_url_passwords(const char *text, struct ef_secrets *found)
{
    for (const char *user = text; (user = strchr(user, ':'));) {
        if (strncmp(++user, "//", 2) != 0)
            continue;
        user += 2;

        size_t length = strcspn(user, "/ \t\n\"'`<>\\");
        const char *port = memchr(user, ':', length);

        /* What is no port is a password, and may have a slash in it. */
        if (port && *user != '[' && isalnum((unsigned char)port[1]) &&
            port + 1 + strspn(port + 1, "0123456789") < user + length &&
            !memchr(user, '@', length)) {
            while (length < JUDGED_MAX &&
                   (ef_base64_has_character((unsigned char)user[length]) || user[length] == '='))
                length++;
            length += user[length] == '@';
        }

        const char *sign = length <= USERINFO_MAX ? memrchr(user, '@', length) : NULL;
        const char *colon = sign ? memchr(user, ':', (size_t)(sign - user)) : NULL;

        if (!sign || ef_host_is_local(sign + 1) || strncmp(sign + 1, "sha256:", 7) == 0)
            continue;

        size_t user_length = (size_t)((colon ? colon : sign) - user);

        if (colon && is_password(colon + 1, (size_t)(sign - colon - 1)))
            ef_secrets_add(found, text, colon + 1, (size_t)(sign - colon - 1), EF_SECRET_URL,
                           EF_SPELLING_URL);
        else if (user_length >= USER_TOKEN_MIN && ef_value_is_random(user, user_length) &&
                 is_password(user, user_length) && !ef_holds_stand_in(user, length))
            ef_secrets_add(found, text, user, user_length, EF_SECRET_URL, EF_SPELLING_URL);
    }
}
