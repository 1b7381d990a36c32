#include "secrets/pointers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

#define SECRET_SIZE_MAX 4096

void ef_pointed_files_clear(struct ef_pointed_files *files)
{
    ef_strings_clear(&files->to_search);
    ef_strings_clear(&files->secret);
}

static bool holds_one_secret(struct ef_finder *finder, const char *name, const char *path)
{
    const char *end = strrchr(name, '_');
    bool has_ending = end && (strcmp(end, "_FILE") == 0 || strcmp(end, "_PATH") == 0);
    EF_FREE char *stem = ef_copy(name, has_ending ? (size_t)(end - name) : strlen(name));
    EF_FREE char *text = NULL;

    if (ef_definition_judge_name(&finder->definition, stem, strlen(stem)) != EF_NAME_SUSPECT ||
        ef_file_read(AT_FDCWD, path, SECRET_SIZE_MAX, &text, NULL) < 0)
        return false;

    char *rest = text + strcspn(text, "\r\n");

    if (rest[strspn(rest, "\r\n")])
        return false;
    *rest = '\0';

    EF_AUTO(ef_secrets_clear) struct ef_secrets secrets = ef_find_in_variable(finder, stem, text);

    return secrets.count > 0;
}

void ef_pointed_files_list(struct ef_finder *finder, char *const *environment,
                           struct ef_pointed_files *files)
{
    for (; *environment; environment++) {
        const char *sign = strchr(*environment, '=');
        struct stat file;

        if (!sign || strlen(sign) > PATH_MAX || stat(sign + 1, &file) < 0 ||
            !S_ISREG(file.st_mode) || file.st_size == 0)
            continue;

        EF_FREE char *name = ef_copy(*environment, (size_t)(sign - *environment));
        EF_FREE char *real = realpath(sign + 1, NULL);

        if (real && holds_one_secret(finder, name, real))
            ef_strings_add_once(&files->secret, real);
        else if (real && !(file.st_uid == 0 && (file.st_mode & 0111)))
            ef_strings_add_once(&files->to_search, real);
    }
}
