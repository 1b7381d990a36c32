#include "secrets/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "secrets/names.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

#define RANDOM_LENGTH_MIN 12
#define RANDOM_RUN_MIN 16 /* letters and digits in a row */
#define SWITCHES_MIN 4

/*
 * Random Base64 or hexadecimal switches between digits, small letters and capitals at every second
 * or third byte. An identifier in camel case does so at every fifth, or less often.
 */
bool ef_value_is_random(const char *value, size_t length)
{
    size_t switches = 0;
    size_t run = 0;
    size_t capitals = 0;
    size_t digits = 0;

    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)value[i];
        unsigned char before = run > 0 ? (unsigned char)value[i - 1] : byte;

        if (!isalnum(byte)) {
            run = capitals = digits = 0;
            continue;
        }
        switches +=
            !isdigit(before) != !isdigit(byte) || (islower(before) && isupper(byte)) ||
            (run > 1 && islower(byte) && isupper(before) && isupper((unsigned char)value[i - 2]));
        run++;
        capitals += isupper(byte) != 0;
        digits += isdigit(byte) != 0;
        if (run >= RANDOM_RUN_MIN && digits < run && (digits + capitals) * 3 >= run &&
            (digits > 0 || switches > SWITCHES_MIN))
            return true;
        if (run >= 2 * RANDOM_RUN_MIN && digits > 0 && digits < run && switches >= SWITCHES_MIN)
            return true;
    }
    return length >= RANDOM_LENGTH_MIN && switches >= SWITCHES_MIN && switches * 4 >= length;
}

bool ef_value_is_words(const char *value)
{
    for (; *value; value++) {
        if ((unsigned char)*value < 0x80 && !isalpha((unsigned char)*value) &&
            !strchr(" \n_-.,:/'", *value))
            return false;
    }
    return true;
}

static bool has_random_run(const char *value)
{
    for (size_t run; *value; value += run + (value[run] != '\0')) {
        run = strspn(value, LOWER UPPER DIGITS);
        if (run >= RANDOM_RUN_MIN && ef_value_is_random(value, run))
            return true;
    }
    return false;
}

bool ef_value_has_placeholder(const char *value)
{
    static const char *const parts[] = {
        "xxxxxx",     "example",   "placeholder", "changeme",   "change_me", "change-me",
        "changethis", "replaceme", "replace_me",  "replace-me", "redacted",  "your_",
        "your-",      "_here",     "-here",       "*****",      "...",       "\xe2\x80\xa6"};

    /* Providers' manuals put these into values that are random otherwise. */
    if (strstr(value, "EXAMPLE") || strstr(value, "xxxxxx") || strstr(value, "XXXXXX"))
        return true;
    if (has_random_run(value))
        return false;
    for (size_t i = 0; i < EF_COUNT(parts); i++) {
        if (strcasestr(value, parts[i]))
            return true;
    }
    return false;
}

static bool is_dummy_word(const char *word, size_t length)
{
    static const char *const words[] = {"a",          "abc",
                                        "access",     "admin",
                                        "api",        "app",
                                        "auth",       "bar",
                                        "baz",        "change",
                                        "changeit",   "ci",
                                        "client",     "db",
                                        "default",    "demo",
                                        "dev",        "development",
                                        "dummy",      "empty",
                                        "fake",       "foo",
                                        "foobar",     "for",
                                        "guest",      "in",
                                        "insecure",   "invalid",
                                        "jwt",        "key",
                                        "local",      "me",
                                        "minioadmin", "mock",
                                        "my",         "mypassword",
                                        "mysecret",   "mysecretpassword",
                                        "mysql",      "needed",
                                        "no",         "not",
                                        "only",       "pass",
                                        "passphrase", "passwd",
                                        "password",   "postgres",
                                        "production", "pwd",
                                        "real",       "redis",
                                        "root",       "sample",
                                        "secret",     "sk",
                                        "some",       "string",
                                        "super",      "supersecret",
                                        "test",       "testing",
                                        "testpass",   "testpassword",
                                        "the",        "this",
                                        "todo",       "token",
                                        "unused",     "user",
                                        "username",   "value",
                                        "x",          "xxx",
                                        "your"};

    for (size_t i = 0; i < EF_COUNT(words); i++) {
        if (strlen(words[i]) == length && strncasecmp(word, words[i], length) == 0)
            return true;
    }
    return false;
}

/* Such as `test`, `dev-secret-key` and `password123`. Other digits may make a real password. */
static bool is_of_dummy_words(const char *value)
{
    while (*value) {
        size_t letters = strspn(value, LOWER UPPER);
        size_t digits = strspn(value + letters, DIGITS);

        if (letters + digits == 0 || (letters > 0 && !is_dummy_word(value, letters)) ||
            strncmp(value + letters, "1234567890", digits) != 0)
            return false;
        value += letters + digits;
        value += strspn(value, " _-.:");
    }
    return true;
}

/* Such as `aaaaaa` and 11111111-1111-1111-1111-111111111112 */
static bool has_two_characters_at_most(const char *value)
{
    char seen[] = {'-', value[0], '\0', '\0'};

    seen[2] = value[strspn(value, seen)];
    return value[strspn(value, seen)] == '\0';
}

bool ef_value_is_dummy(const char *value)
{
    return has_two_characters_at_most(value) || is_of_dummy_words(value) ||
           ef_value_has_placeholder(value);
}

/* A password may start with a dollar sign too, but hardly goes on as a variable's name does. */
static bool starts_with_variable(const char *value)
{
    const char *name = value + 1;
    size_t length = strspn(name, LOWER UPPER DIGITS "_");

    return *value == '$' && length > 0 && strchr("/:.$[ -\"", name[length]) &&
           (strspn(name, UPPER DIGITS "_") == length || strspn(name, LOWER UPPER "_") == length) &&
           !ef_value_is_random(name, length);
}

bool ef_value_is_reference(const char *value)
{
    static const char *const patterns[] = {"*${*}*",
                                           "$(*",
                                           "*$(*)*",
                                           "`*",
                                           "*{{*}}*",
                                           "{{*",
                                           "${*",
                                           "<%*",
                                           "<*>",
                                           "%*%",
                                           "%(*",
                                           "#{*}",
                                           "@*@",
                                           "{*}",
                                           "[*]",
                                           "(* *)",
                                           "__*__",
                                           "op://*",
                                           "vault:*",
                                           "ref+*",
                                           "secret://*",
                                           "sm://*",
                                           "keyring:*",
                                           "env:*",
                                           "env.*",
                                           "env(*",
                                           "file:*",
                                           "cmd:*",
                                           "arn:*",
                                           "ssm:*",
                                           "projects/*/secrets/*",
                                           "os.environ*",
                                           "process.env*",
                                           "var.*",
                                           "local.*",
                                           "data.*",
                                           "secrets.*",
                                           "ENC[*",
                                           "ENC(*",
                                           "encrypted:*",
                                           "$ANSIBLE_VAULT*",
                                           "!* *",
                                           "$2?$??$*",
                                           "$argon2*",
                                           "$6$*$*",
                                           NULL};

    return starts_with_variable(value) || ef_any_pattern_matches(patterns, value);
}

static bool is_path(const char *value)
{
    static const char *const patterns[] = {"~/*",   "./*",   "../*",  "?:\\*", "*.json", "*.pem",
                                           "*.key", "*.p12", "*.txt", "*.yml", "*.yaml", "*.gpg",
                                           "*.jks", "*.js",  "*.sh",  "*.py",  NULL};
    size_t folder = *value == '/' ? strspn(value + 1, LOWER "U._-") : 0;

    /* Base64 may start with a slash too, but hardly goes on as a folder's name does. */
    return (folder >= 3 && strchr("/", value[1 + folder])) ||
           (*value == '/' && !ef_value_is_random(value, strlen(value))) ||
           ef_any_pattern_matches(patterns, value);
}

bool ef_value_is_setting(const char *value)
{
    static const char *const words[] = {
        "true",     "false",       "none",     "null",     "undefined", "enabled",
        "disabled", "required",    "optional", "always",   "never",     "inherit",
        "include",  "same-origin", "bearer",   "basic",    "digest",    "oauth",
        "oauth2",   "prompt",      "keyring",  "keychain", "write",     "staging"};
    const char *number = value + strspn(value, "^~<>=v -");
    size_t digits = strspn(number, DIGITS);

    for (size_t i = 0; i < EF_COUNT(words); i++) {
        if (strcasecmp(value, words[i]) == 0)
            return true;
    }
    if (digits > 0 && digits <= 7 && strlen(number + digits) <= 2)
        return true;
    if (digits > 0 && digits <= 4 && strchr(".-", number[digits]) &&
        isdigit((unsigned char)number[digits + 1]) && strlen(number) <= 30 &&
        strspn(number, DIGITS ".-:TZ") >= 5 &&
        number[strspn(number, LOWER UPPER DIGITS ".-:+ |^<>=")] == '\0')
        return true;
    return is_path(value);
}

bool ef_host_is_local(const char *host)
{
    static const char *const names[] = {"localhost", "[::1]", "::1", "0.0.0.0"};
    size_t length = strncmp(host, "127.", 4) == 0 ? strspn(host, DIGITS ".") : 0;

    for (size_t i = 0; length == 0 && i < EF_COUNT(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) == 0)
            length = strlen(names[i]);
    }
    return length > 0 && !isalnum((unsigned char)host[length]) &&
           (host[length] == '\0' || !strchr(".-_@", host[length]));
}
