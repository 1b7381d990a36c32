#include "policy/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/memory.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define PATH_BYTES EF_HOST_BYTES CAPITALS "/*?~@:+%"

static const char *take_method(const char **text, struct ef_target *target)
{
    static const char *const methods[] = {"GET",    "HEAD",    "POST",  "PUT",     "PATCH",
                                          "DELETE", "OPTIONS", "QUERY", "MUTATION"};
    size_t length = strcspn(*text, " ");

    if (!(*text)[length])
        return NULL;
    for (size_t i = 0; i < EF_COUNT(methods); i++) {
        if (strlen(methods[i]) == length && strncasecmp(*text, methods[i], length) == 0) {
            stpcpy(target->method, methods[i]);
            *text += length + strspn(*text + length, " ");
            return NULL;
        }
    }
    return "a target with a blank starts with one method, such as GET or POST";
}

static const char *take_host(const char **text, struct ef_target *target)
{
    const char *host = *text;
    size_t star = *host == '*';
    size_t length = star + strspn(host + star, EF_HOST_BYTES CAPITALS);

    if (length == 0 || length >= sizeof(target->host) || strchr(".-", *host) ||
        !strchr(":/", host[length]))
        return "a target names a host, as in api.example.com or \"GET api.example.com/v1/*\"";
    if (star && length > 1 && (host[1] != '.' || !memchr(host + 2, '.', length - 2)))
        return "a '*' in a host stands for the labels before a domain, as in *.example.com";
    for (size_t i = 0; i < length; i++)
        target->host[i] = (char)tolower((unsigned char)host[i]);
    *text += length;
    if (**text != ':')
        return NULL;

    size_t digits = strspn(*text + 1, "0123456789");

    target->port = digits <= 5 ? (unsigned)strtoul(*text + 1, NULL, 10) : 0;
    *text += 1 + digits;
    return digits == 0 || target->port == 0 || target->port > 65535 || !strchr("/", **text)
               ? "a port is a number from 1 to 65535"
               : NULL;
}

const char *ef_target_parse(const char *text, struct ef_target *target)
{
    *target = (struct ef_target){.path = ""};

    const char *mistake = take_method(&text, target);

    if (mistake)
        return mistake;
    target->is_plain = strncasecmp(text, "http://", strlen("http://")) == 0;
    if (target->is_plain || strncasecmp(text, "https://", strlen("https://")) == 0)
        text = strchr(text, '/') + 2;

    size_t user = strspn(text, EF_HOST_BYTES CAPITALS);

    if (text[user] == '@' && user < sizeof(target->user) && *text != '-') {
        memcpy(target->user, text, user);
        text += user + 1;
    }
    mistake = take_host(&text, target);
    if (mistake)
        return mistake;
    if (text[strspn(text, PATH_BYTES)])
        return "a target's path has only letters, digits, wildcards and . - _ ~ @ : + %, and no "
               "query";
    target->path = text;
    return NULL;
}

unsigned ef_target_port(const struct ef_target *target)
{
    return target->port ? target->port : target->is_plain ? 80 : 443;
}

bool ef_target_has_host(const struct ef_target *target, const char *host)
{
    return target->host[0] == '*' ? target->host[1] && ef_pattern_matches(target->host, host)
                                  : strcmp(target->host, host) == 0;
}

static bool part_matches(const char *pattern, const char *path)
{
    EF_FREE char *wanted = ef_copy(pattern + 1, strcspn(pattern + 1, "/"));
    EF_FREE char *part = ef_copy(path + 1, strcspn(path + 1, "/"));

    return ef_pattern_matches(wanted, part);
}

/* As for a star among bytes, only the last `**` that was passed ever needs to take more. */
bool ef_target_path_matches(const char *pattern, const char *path)
{
    const char *after_stars = NULL;
    const char *taken_until = NULL;

    for (;;) {
        if (strncmp(pattern, "/**", 3) == 0 && strchr("/", pattern[3])) {
            after_stars = pattern += 3;
            taken_until = path;
        } else if (*path && strcmp(pattern, "/*") == 0) {
            return true;
        } else if (*pattern && *path && part_matches(pattern, path)) {
            pattern = strchrnul(pattern + 1, '/');
            path = strchrnul(path + 1, '/');
        } else if ((*pattern || *path) && after_stars && *taken_until) {
            pattern = after_stars;
            path = taken_until = strchrnul(taken_until + 1, '/');
        } else {
            return !*pattern && !*path;
        }
    }
}
