#include "secrets/named_value.h"

#include <ctype.h>
#include <string.h>

#include "secrets/names.h"
#include "secrets/stand_in.h"
#include "secrets/values.h"

#define LENGTH_MIN 6
#define PROSE_LENGTH_MIN 8
#define DOUBTFUL_LENGTH_MIN 12 /* where either the name or the value leaves a doubt */
#define ALNUM "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool ef_value_is_never_secret(const char *value)
{
    size_t length = strlen(value);

    return length < LENGTH_MIN || ef_holds_stand_in(value, length) ||
           strstr(value, "-----BEGIN ") || strncmp(value, "ssh-", 4) == 0 ||
           ef_value_is_setting(value) || ef_value_is_reference(value) || ef_value_is_dummy(value);
}

static bool mentions_secrets(const char *value)
{
    return strcasestr(value, "passw") || strcasestr(value, "secret") ||
           strcasestr(value, "token") || strcasestr(value, "key") || strcasestr(value, "auth") ||
           strcasestr(value, "cred");
}

/* Code, a regular expression, or the start of a list or an object */
static bool is_expression(const char *value)
{
    size_t name = strspn(value, ALNUM "_.:");

    return strchr("{[(", *value) || (name > 0 && strchr("([", value[name]) && value[name] &&
                                     strchr(")],;(", value[strlen(value) - 1]));
}

/* A label starts with a capital, an identifier has underscores or dots, and both tend to say what
 * they are for. */
static bool is_password_of_words(const char *words, const char *value)
{
    if (value[strspn(value, ALNUM "-' \n")] != '\0')
        return false;
    if (!strstr(words, "PASS"))
        return strlen(value) >= EF_RANDOM_LENGTH_MIN && !strpbrk(value, " -");
    return (islower((unsigned char)*value) || !ef_value_is_words(value)) &&
           !mentions_secrets(value);
}

static bool has_small_letter(const struct ef_pair *pair)
{
    for (size_t i = 0; i < pair->name_length; i++) {
        if (islower((unsigned char)pair->name[i]))
            return true;
    }
    return false;
}

/* The less the kind of file and the name tell, the more the value has to. */
bool ef_value_fits_suspect_name(enum ef_file_kind kind, const struct ef_pair *pair,
                                const char *words, const char *value)
{
    size_t length = strlen(value);
    bool is_credential = ef_words_name_a_credential(words);
    /* In a start-up file, a name with small letters is a variable of some function's own. */
    bool is_certain = !pair->may_be_prose &&
                      (kind == EF_FILE_ENV || (kind == EF_FILE_PROFILE && !has_small_letter(pair)));
    bool is_code = kind == EF_FILE_SCRIPT || kind == EF_FILE_PROFILE;
    bool has_blanks = strpbrk(value, " \t");

    if (is_expression(value) &&
        (!is_certain || !is_credential ||
         (pair->spelling == EF_SPELLING_PLAIN && strchr("{[(", *value)) || strchr(value, '"')))
        return false;
    if (!has_blanks && ef_value_is_random(value, length))
        return true;
    if (kind == EF_FILE_LOG || pair->is_loose)
        return false;
    if (is_certain)
        return is_credential ||
               (!ef_value_is_words(value) && !has_blanks && length >= DOUBTFUL_LENGTH_MIN);
    if (!is_credential)
        return strchr(value, '\n') && ef_value_is_random(value, length);
    if (has_blanks || ef_value_is_words(value))
        return !pair->may_be_prose && !is_code && is_password_of_words(words, value);
    return (!is_code || !strpbrk(value, "$*\\")) &&
           (!pair->may_be_prose || (length >= PROSE_LENGTH_MIN && *value != '-'));
}

bool ef_value_fits_any_name(enum ef_file_kind kind, const char *words, const char *value)
{
    size_t length = strlen(value);
    const char *dot = strrchr(value, '.');
    size_t body = strspn(value, ALNUM "+/_-.~");
    bool is_host_or_file = dot && strlen(dot) <= 6;

    return kind == EF_FILE_ENV && length >= EF_RANDOM_LENGTH_MIN && !is_host_or_file &&
           value[body + strspn(value + body, "=")] == '\0' && ef_value_is_random(value, length) &&
           !ef_words_name_an_identifier(words);
}
