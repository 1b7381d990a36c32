#include "secrets/names.h"

#include <ctype.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/memory.h"

char *ef_name_to_words(const char *name, size_t length)
{
    char *words = ef_alloc(length + 1, 2);
    char *out = words;

    *out++ = '_';
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && isupper((unsigned char)name[i]) && islower((unsigned char)name[i - 1]))
            *out++ = '_';
        *out++ = (char)ef_pattern_fold((unsigned char)name[i]);
    }
    return words;
}

bool ef_pattern_matches_quickly(const char *pattern, const char *text)
{
    const char *literal = pattern + (*pattern == '*');
    char start[5] = "";

    for (size_t i = 0;
         i < 4 && literal[i] && literal[i] != '*' && literal[i] != '?' && literal[i] != '\\'; i++)
        start[i] = literal[i];
    if (literal == pattern ? *start && *start != *text : !strstr(text, start))
        return false;
    return ef_pattern_matches(pattern, text);
}

bool ef_any_pattern_matches(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++) {
        if (ef_pattern_matches_quickly(*patterns, text))
            return true;
    }
    return false;
}

bool ef_words_name_a_credential(const char *words)
{
    static const char *const patterns[] = {"*PASSWORD",   "*PASSWORD?", "*PASSWORD_?",  "*PASSWD",
                                           "*PASSPHRASE", "*PASS",      "*_PWD",        "*_PW",
                                           "*SECRET",     "*TOKEN",     "*APIKEY",      "*API_KEY",
                                           "*SECRET_KEY", "*MNEMONIC",  "*SEED_PHRASE", NULL};

    return ef_any_pattern_matches(patterns, words);
}

bool ef_words_name_an_identifier(const char *words)
{
    static const char *const patterns[] = {
        "*ID",       "*_IDS",         "*SHA",     "*SHA???",    "*_SHA1",
        "*HASH",     "*_COMMIT",      "*_REV",    "*_REVISION", "*_REF",
        "*_VERSION", "*_DIGEST",      "*SUM",     "*_ETAG",     "*FINGERPRINT",
        "*_CERT",    "*CERTIFICATE*", "*PUBLIC*", "*PUBKEY",    "*HOST",
        "*_BUCKET",  "*_PROJECT",     "*_TENANT", "*_ACCOUNT",  "*_ORG",
        "*_MODEL",   "*_IMAGE",       "*_TAG",    "*_ADDRESS",  "*_CLUSTER",
        "*_CONTEXT", "*_SIGNINGKEY",  NULL};

    return ef_any_pattern_matches(patterns, words);
}

bool ef_words_name_an_encryption_key(const char *words)
{
    static const char *const patterns[] = {"*ENCRYPT*",    "*CIPHER*",  "*FERNET*",   "*_AES_*",
                                           "*_MASTER_KEY", "_APP_KEY",  "*_KEY_BASE", "*_PEPPER",
                                           "*SALT",        "*_ENC_KEY", NULL};

    return ef_any_pattern_matches(patterns, words);
}

/* A bare `host` names no service: it is as often the address that the application listens on. */
static size_t length_before(const char *words, const char *const *endings)
{
    size_t length = strlen(words);

    for (; *endings; endings++) {
        size_t ending = strlen(*endings);

        if (length > ending + 1 && strcmp(words + length - ending, *endings) == 0)
            return length - ending;
    }
    return 0;
}

size_t ef_words_service_of_host(const char *words)
{
    return length_before(words, (const char *const[]){"HOST", "HOSTNAME", "SERVER", NULL});
}

size_t ef_words_service_of_password(const char *words)
{
    return length_before(words, (const char *const[]){"PASSWORD", "PASSWD", "PASS", "PWD", NULL});
}
