#include "secrets/named.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "secrets/named_value.h"
#include "secrets/names.h"
#include "secrets/pairs.h"
#include "secrets/stand_in.h"
#include "secrets/values.h"

#define BASE64_LENGTH_MIN 12
#define SERVICES_MAX 64

struct judge {
    struct ef_definition *definition;
    const char *text;
    enum ef_file_kind kind;
    struct ef_secrets *found;
    /* What comes before HOST in the names of hosts, such as _DB_. */
    struct ef_strings local_services;
    struct ef_strings remote_services;
    bool machine_is_local; /* netrc's last one */
};

/* `end` ends with a small letter. */
static inline bool ends_with(const char *name, size_t length, const char *end)
{
    size_t size = strlen(end);

    return length >= size && (name[length - 1] | ' ') == end[size - 1] &&
           strncasecmp(name + length - size, end, size) == 0;
}

static bool wants(const char *name, size_t length, void *context)
{
    struct judge *judge = context;

    return judge->kind == EF_FILE_ENV || ends_with(name, length, "host") ||
           ends_with(name, length, "hostname") || ends_with(name, length, "server") ||
           ends_with(name, length, "pass") || ends_with(name, length, "user") ||
           ends_with(name, length, "-u") || ends_with(name, length, "keys") ||
           ends_with(name, length, "tokens") ||
           ef_definition_judge_name(judge->definition, name, length) == EF_NAME_SUSPECT;
}

static void note_host(struct judge *judge, const char *words, const char *value)
{
    EF_FREE char *service = ef_copy(words, ef_words_service_of_host(words));
    struct ef_strings *services =
        ef_host_is_local(value) ? &judge->local_services : &judge->remote_services;

    if (strcmp(words, "_MACHINE") == 0)
        judge->machine_is_local = ef_host_is_local(value);
    if (*service && services->count < SERVICES_MAX)
        ef_strings_add_once(services, service);
}

static bool is_for_local_service(const struct judge *judge, const char *name)
{
    EF_FREE char *words = ef_name_to_words(name, strlen(name));
    EF_FREE char *service = ef_copy(words, ef_words_service_of_password(words));

    return judge->remote_services.count < SERVICES_MAX &&
           ef_strings_have(&judge->local_services, service) &&
           !ef_strings_have(&judge->remote_services, service);
}

/* Of `Bearer TOKEN`, only the token is secret. */
static void skip_scheme(struct ef_pair *pair)
{
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ", "ApiKey ", "Bot "};

    for (size_t i = 0; i < EF_COUNT(schemes); i++) {
        size_t length = strlen(schemes[i]);

        if (pair->length > length && strncasecmp(pair->value, schemes[i], length) == 0) {
            pair->value += length;
            pair->length -= length;
            pair->may_be_prose = true;
        }
    }
}

static void add(struct judge *judge, const struct ef_pair *pair, enum ef_secret_reason reason)
{
    ef_secrets_add(judge->found, judge->text, pair->value, pair->length, reason, pair->spelling)
        ->name = ef_copy(pair->name, pair->name_length);
}

/* A webhook or a DSN stays a URL, and only its random parts are secret. */
static void add_url_parts(struct judge *judge, struct ef_pair pair)
{
    const char *end = pair.value + pair.length;

    for (const char *at = pair.value; at < end; at += pair.length + 1) {
        for (pair.length = 0; at + pair.length < end && !strchr("/:@?&=#", at[pair.length]);)
            pair.length++;
        pair.value = at;
        if (pair.length >= EF_RANDOM_LENGTH_MIN && !memchr(at, '.', pair.length) &&
            ef_value_is_random(at, pair.length) && !ef_holds_stand_in(at, pair.length))
            add(judge, &pair, EF_SECRET_NAME);
    }
}

/* Of `user:password`, the password is secret, unless it only marks the user's name as a token. */
static bool add_decoded(struct judge *judge, const struct ef_pair *pair, const char *decoded,
                        enum ef_secret_reason reason)
{
    size_t user = strcspn(decoded, ":\n\" ");
    const char *start = decoded[user] == ':' ? decoded + user + 1 : decoded;
    size_t length = strlen(start);

    if (start > decoded && (length <= 1 || strcmp(start, "x-oauth-basic") == 0)) {
        start = decoded;
        length = user;
    }
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;

    EF_FREE char *value = ef_copy(start, length);

    /* A whole file in Base64 is searched as a text of its own. */
    if (strpbrk(value, "\n\"") || strstr(decoded, "://") || ef_value_is_never_secret(value))
        return false;

    struct ef_secret *secret =
        ef_secrets_add(judge->found, decoded, start, length, reason, EF_SPELLING_PLAIN);

    secret->name = ef_copy(pair->name, pair->name_length);
    ef_secret_put_in_base64(secret, (size_t)(pair->value - judge->text), pair->length);
    return true;
}

static enum ef_name_class class_of(const struct judge *judge, const struct ef_pair *pair,
                                   const char *words)
{
    /* Settings are full of keys that are called `key`. */
    if (strcmp(words, "_KEY") == 0 && judge->kind < EF_FILE_PROFILE &&
        (pair->length < EF_RANDOM_LENGTH_MIN || pair->is_loose))
        return EF_NAME_ORDINARY;
    if (strcmp(words, "_REQUIREPASS") == 0 || strstr(words, "_API_KEYS") ||
        strcmp(words, "_TOKENS") == 0)
        return EF_NAME_SUSPECT;
    return ef_definition_judge_name(judge->definition, pair->name, pair->name_length);
}

/* curl's `-u` and `user`, and a DSN of Go's, have user:password, and the last has @host behind it.
 */
static void skip_user(struct ef_pair *pair)
{
    bool is_dsn = ends_with(pair->name, pair->name_length, "dsn");
    const char *colon = memchr(pair->value, ':', pair->length);
    const char *end = is_dsn ? memrchr(pair->value, '@', pair->length) : pair->value + pair->length;

    if (!colon || !end || end < colon || colon[1] == '/' ||
        !(is_dsn || ends_with(pair->name, pair->name_length, "-u") ||
          (ends_with(pair->name, pair->name_length, "user") &&
           (*pair->name == '-' || pair->spelling != EF_SPELLING_PLAIN))) ||
        (is_dsn && ef_host_is_local(end + (strncmp(end, "@tcp(", 5) == 0 ? 5 : 1))) ||
        strncmp(pair->value, "arn:", 4) == 0)
        return;
    *pair = (struct ef_pair){"password",     strlen("password"),
                             colon + 1,      (size_t)(end - colon - 1),
                             pair->spelling, .may_be_prose = !is_dsn};
}

static bool take(const struct ef_pair *whole, void *context)
{
    struct judge *judge = context;
    struct ef_pair pair = *whole;

    if (pair.name_length > EF_PAIR_NAME_MAX)
        return false;
    skip_scheme(&pair);
    skip_user(&pair);

    EF_FREE char *words = ef_name_to_words(pair.name, pair.name_length);
    EF_FREE char *value = ef_spelling_decode(pair.spelling, pair.value, pair.length, NULL);
    enum ef_name_class class = class_of(judge, &pair, words);
    bool is_suspect = class == EF_NAME_SUSPECT;

    note_host(judge, words, value);
    if (class == EF_NAME_HARMLESS ||
        (!is_suspect && (pair.is_loose || !ef_value_fits_any_name(judge->kind, words, value))) ||
        ef_value_is_never_secret(value) ||
        (judge->machine_is_local && strcmp(words, "_PASSWORD") == 0))
        return false;
    if (strstr(value, "://")) {
        if (!ef_host_is_local(strstr(value, "://") + 3))
            add_url_parts(judge, pair);
        return false;
    }
    /* A connection string or a list of headers has pairs of its own. */
    if ((strstr(words, "CONNECTION") || strstr(words, "_DSN") || strstr(words, "_HEADERS")) &&
        strpbrk(value, "=:"))
        return false;

    enum ef_secret_reason reason = is_suspect ? EF_SECRET_NAME : EF_SECRET_RANDOM;
    bool may_be_base64 =
        pair.length >= BASE64_LENGTH_MIN && pair.length % 4 == 0 && !strpbrk(value, " \n");
    EF_FREE char *decoded = may_be_base64 ? ef_base64_decode_text(pair.value, pair.length) : NULL;

    if (decoded)
        return add_decoded(judge, &pair, decoded, reason);
    if (is_suspect && !ef_value_fits_suspect_name(judge->kind, &pair, words, value))
        return false;
    add(judge, &pair, reason);
    return true;
}

/* Each line is host:port:database:user:password, and a backslash escapes a colon. */
static void read_pgpass(struct judge *judge)
{
    for (const char *line = judge->text, *end; *line; line = end + (*end == '\n')) {
        const char *at = line;
        size_t colons = 0;

        end = strchrnul(line, '\n');
        for (; at < end && colons < 4; at++) {
            colons += *at == ':';
            at += *at == '\\' && at + 1 < end;
        }

        struct ef_pair pair = {"password", strlen("password"), at, (size_t)(end - at),
                               .spelling = EF_SPELLING_BACKSLASH};

        while (pair.length > 0 && isspace((unsigned char)at[pair.length - 1]))
            pair.length--;
        if (colons == 4 && !ef_host_is_local(line))
            take(&pair, judge);
    }
}

/* A file such as ~/.vault-token or secrets/db_password.txt holds one word. */
static bool take_lone_value(struct judge *judge, const char *file_name)
{
    const char *start = judge->text + strspn(judge->text, " \t\n");
    size_t length = strcspn(start, " \t\n");
    const char *sign = memchr(start, '=', length);
    size_t name_length = strlen(file_name);

    if (start[length + strspn(start + length, " \t\n")] ||
        (sign && sign + strspn(sign, "=") < start + length) || strpbrk(start, ":\"<"))
        return false;
    if (ends_with(file_name, name_length, ".txt"))
        name_length -= strlen(".txt");
    /* An env file of one word holds no setting, so more than a word is taken for a secret. */
    if (judge->kind == EF_FILE_ENV && !sign && !ef_value_is_words(start) && *start != '#')
        return take(
            &(struct ef_pair){"secret", strlen("secret"), start, length, .may_be_prose = false},
            judge);
    /* NAME= is an empty variable, and Base64 with padding has a multiple of four bytes. */
    return (!sign || length % 4 == 0) &&
           take(&(struct ef_pair){file_name, name_length, start, length, .may_be_prose = true},
                judge);
}

void ef_find_named(struct ef_definition *definition, const char *text, const char *file_name,
                   enum ef_file_kind kind, struct ef_secrets *found)
{
    struct judge judge = {.definition = definition, .text = text, .kind = kind, .found = found};
    bool is_shell = kind == EF_FILE_PROFILE || kind == EF_FILE_SCRIPT || kind == EF_FILE_LOG;
    size_t kept = found->count;
    size_t first = kept;

    if (strstr(file_name, "pgpass"))
        read_pgpass(&judge);
    else if (!take_lone_value(&judge, file_name))
        ef_pairs_read(text, &(struct ef_pair_reader){is_shell, wants, take, &judge});
    /* The host may come after its password. */
    for (size_t i = first; i < found->count; i++) {
        if (is_for_local_service(&judge, found->items[i].name))
            ef_secret_clear(&found->items[i]);
        else
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
    ef_strings_clear(&judge.local_services);
    ef_strings_clear(&judge.remote_services);
}

void ef_find_named_value(struct ef_definition *definition, const char *text, const char *name,
                         struct ef_secrets *found)
{
    struct judge judge = {
        .definition = definition, .text = text, .kind = EF_FILE_PROFILE, .found = found};

    if (!take(&(struct ef_pair){name, strlen(name), text, strlen(text), .may_be_prose = false},
              &judge)) {
        judge.kind = EF_FILE_SETTINGS;
        ef_pairs_read(text, &(struct ef_pair_reader){true, wants, take, &judge});
    }
    ef_strings_clear(&judge.local_services);
    ef_strings_clear(&judge.remote_services);
}
