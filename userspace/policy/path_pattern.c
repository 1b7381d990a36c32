#include "policy/path_pattern.h"

#include <glob.h>
#include <string.h>

#include "automaton/pattern.h"

char *ef_path_quote(const char *path)
{
    char *pattern = ef_pattern_quote(path);

    for (char *at = pattern; (at = strchr(at, '='));)
        *at = '?';
    return pattern;
}

char *ef_path_join(const char *folder, const char *rest)
{
    EF_FREE char *quoted = ef_path_quote(folder);
    size_t length = strlen(quoted);

    while (length > 0 && quoted[length - 1] == '/')
        length--;
    if (strcmp(rest, "/") == 0)
        rest = "";
    return length > 0 || *rest ? ef_format("%.*s%s", (int)length, quoted, rest) : ef_strdup("/");
}

bool ef_path_covers(const char *wide, const char *narrow)
{
    EF_FREE char *wide_copy = ef_strdup(wide);
    EF_FREE char *narrow_copy = ef_strdup(narrow);
    char *wide_rest = wide_copy;
    char *narrow_rest = narrow_copy;

    if (strcmp(wide, "/") == 0)
        return true;
    while (wide_rest && narrow_rest) {
        if (!ef_pattern_covers(strsep(&wide_rest, "/"), strsep(&narrow_rest, "/")))
            return false;
    }
    return !wide_rest;
}

bool ef_paths_overlap(const char *a, const char *b)
{
    return ef_path_covers(a, b) || ef_path_covers(b, a);
}

void ef_path_glob(const char *pattern, struct ef_strings *paths)
{
    EF_FREE char *escaped = ef_alloc(strlen(pattern) + 1, 2);
    EF_AUTO(globfree) glob_t found = {0};

    for (char *out = escaped; *pattern; *out++ = *pattern++) {
        if (*pattern == '[')
            *out++ = '\\';
    }
    glob(escaped, GLOB_PERIOD, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = basename(found.gl_pathv[i]);

        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            ef_strings_add(paths, found.gl_pathv[i]);
    }
}
