#include "bindings/binding_pattern.h"

#include <ctype.h>
#include <string.h>

#include "abi/state.h"

#define MOUNT "/sys/fs/cgroup"

/* A unit's bare name is looked for this deep, which reaches the instances of a template. */
#define BARE_NAME_LEVELS 3

unsigned ef_binding_level(const char *pattern)
{
    unsigned level = 0;

    for (; *pattern; pattern++)
        level += *pattern == '/';
    return level;
}

static bool is_plain(const char *word)
{
    for (; *word; word++) {
        if (*word <= ' ' || *word >= 0x7f || *word == '"' || *word == '\'')
            return false;
    }
    return true;
}

/* In a unit's name a backslash starts \xNN. Any other is an attempt to escape something. */
static bool has_stray_backslash(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '\\')); at++) {
        if (at[1] != 'x')
            return true;
    }
    return false;
}

/* Refuses each pattern that can match no cgroup: it would silently leave a service unfenced. */
const char *ef_binding_pattern_fault(const char *pattern)
{
    EF_FREE char *folder = ef_format("%s/", pattern);

    if (!is_plain(pattern))
        return "a pattern is plain ASCII without quotes; write ? for each other byte";
    if (pattern[0] != '/')
        return "a pattern starts with /, as in /system.slice/lab.service";
    if (strncmp(folder, MOUNT "/", strlen(MOUNT "/")) == 0)
        return "a pattern is relative to the cgroup2 mount; leave out " MOUNT;
    if (pattern[1] == '\0')
        return "the root cgroup cannot be a fence";
    if (strstr(folder, "//") || strstr(folder, "/./") || strstr(folder, "/../"))
        return "a pattern has no empty, `.` or `..` part, and no / at its end";
    if (strchr(",:;=", pattern[strlen(pattern) - 1]))
        return "only blanks part the pattern from the policy";
    if (strpbrk(pattern, "[{|$") || strstr(pattern, "**") || has_stray_backslash(pattern))
        return "the wildcards are * and ?, and neither crosses a /; a fence covers all below it";
    if (ef_binding_level(pattern) >= EF_LEVELS)
        return "the pattern is too deep";
    return NULL;
}

/* Returns the length of the shell or regular-expression syntax that starts here, or 0. */
static size_t foreign_length(const char *at)
{
    size_t length = 1;

    if (*at == '[' || *at == '{') {
        length = strcspn(at, *at == '[' ? "]/" : "}/");
        return length + (at[length] == ']' || at[length] == '}');
    }
    if (*at != '$')
        return *at == '*' || *at == '|' || *at < ' ' || *at >= 0x7f;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* Drops quotes and escapes, and puts one `*` for whatever else a pattern cannot hold. */
static char *make_plain(const char *word)
{
    char *plain = ef_alloc(strlen(word) + 1, 1);
    char *end = plain;

    while (*word) {
        size_t foreign = foreign_length(word);

        if (foreign > 0 && (end == plain || end[-1] != '*'))
            *end++ = '*';
        if (foreign == 0 && !strchr("\"'", *word) && (*word != '\\' || word[1] == 'x'))
            *end++ = *word;
        word += foreign > 0 ? foreign : 1;
    }
    while (end > plain && strchr(",:;=", end[-1]))
        *--end = '\0';
    return plain;
}

/* Returns the path with a `/` before each part, and with no empty, `.` or `..` part. */
static char *normalise(char *path)
{
    char *normal = ef_alloc(strlen(path) + 2, 1);

    for (const char *part; (part = strsep(&path, "/"));) {
        if (strcmp(part, "..") == 0 && *normal)
            *strrchr(normal, '/') = '\0';
        else if (*part && strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
            stpcpy(stpcpy(normal + strlen(normal), "/"), part);
    }
    return normal;
}

void ef_binding_pattern_guess(const char *word, struct ef_strings *guesses)
{
    EF_FREE char *plain = make_plain(word);
    /* A line of /proc/PID/cgroup starts with "0::". */
    char *path = plain + (strncmp(plain, "0::", 3) == 0 ? 3 : 0);
    unsigned levels = strchr(path, '/') ? 1 : BARE_NAME_LEVELS;
    EF_FREE char *normal = normalise(path);
    bool mounted = strncmp(normal, MOUNT "/", strlen(MOUNT "/")) == 0;
    EF_FREE char *guess = ef_strdup(normal + (mounted ? strlen(MOUNT) : 0));

    for (unsigned level = 0; level < levels && !ef_binding_pattern_fault(guess); level++) {
        EF_FREE char *shallower = guess;

        ef_strings_add(guesses, shallower);
        guess = ef_format("/*%s", shallower);
    }
}

bool ef_binding_pattern_simplify(char *pattern)
{
    bool complex = false;

    for (const char *star = pattern; (star = strchr(star, '*')); star++)
        complex |= strcspn(star + 1, "*?/") < strcspn(star + 1, "/");
    for (char *star = pattern; complex && (star = strchr(star, '*')); star++) {
        const char *rest = strchrnul(star, '/');

        memmove(star + 1, rest, strlen(rest) + 1);
    }
    return complex;
}
