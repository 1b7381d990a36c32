#include "advice/access.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "abi/paths.h"
#include "base/escape.h"
#include "policy/match.h"

void ef_access_clear(struct ef_access *access)
{
    free(access->path);
    ef_strings_clear(&access->clients);
}

static char *make_real(const char *path)
{
    for (size_t end = strlen(path);; end--) {
        if (end > 0 && path[end] != '/' && path[end] != '\0')
            continue;

        EF_FREE char *start = end > 0 ? ef_copy(path, end) : ef_strdup(*path == '/' ? "/" : ".");
        EF_FREE char *real = realpath(start, NULL);
        const char *rest = path + end + strspn(path + end, "/");

        if (real)
            return *rest ? ef_format("%s/%s", real[1] ? real : "", rest) : EF_TAKE(real);
        if (end == 0)
            return ef_strdup(path);
    }
}

static const struct ef_rule *find_protection(const struct ef_image *image, const char *path,
                                             bool is_folder)
{
    EF_FREE char *whole = ef_format("%c%s", EF_LEAD_PROTECTION, path);
    EF_FREE char *bare = ef_format("%c%c/%s", EF_LEAD_PROTECTION, EF_LEAD_NAME, basename(path));
    const struct ef_path_verdict *verdict = ef_tables_match_path(image->tables, whole);
    const struct ef_path_verdict *by_name = ef_tables_match_path(image->tables, bare);

    if (!is_folder && ef_path_name_protects(verdict, by_name))
        verdict = by_name;
    return verdict->flags & (EF_PATH_FLAG_WRITE_PROTECTED | EF_PATH_FLAG_FROM_TOOLS)
               ? &image->policy.rules[verdict->rule]
               : NULL;
}

struct ef_path_verdict ef_access_judge_file(const struct ef_tables *tables, const char *real)
{
    char bare[NAME_MAX + 3] = {EF_LEAD_NAME, '/'};

    memccpy(bare + 2, basename(real), '\0', NAME_MAX);

    const struct ef_path_verdict *by_path = ef_tables_match_path(tables, real);
    const struct ef_path_verdict *by_name = ef_tables_match_path(tables, bare);

    return ef_path_name_decides(by_path, by_name) ? *by_name : *by_path;
}

struct ef_access ef_access_find(const struct ef_image *image, const char *path, bool is_socket)
{
    const struct ef_policy *policy = &image->policy;
    struct ef_access access = {.path = *path == '@' ? ef_strdup(path) : make_real(path)};
    struct stat file = {.st_mode = is_socket || *path == '@' ? S_IFSOCK : S_IFREG};

    stat(access.path, &file);
    access.verdict = *ef_tables_match_path(image->tables, access.path);
    access.protection = find_protection(image, access.path, S_ISDIR(file.st_mode));
    if (S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode))
        access.verdict = ef_access_judge_file(image->tables, access.path);
    access.is_open = !ef_path_is_closed(&access.verdict, 0) &&
                     !(S_ISSOCK(file.st_mode) && access.verdict.access == EF_PATH_SEALED);
    if (!access.is_open)
        access.rule = &policy->rules[access.verdict.rule];
    for (uint64_t bits = access.verdict.granted; bits; bits &= bits - 1) {
        const char *name = policy->grants.items[__builtin_ctzll(bits)];

        if (*name == EF_LEND_CLIENT_MARK)
            ef_strings_add(&access.clients, name + 1);
        else
            access.is_granted = true;
    }
    return access;
}

char *ef_access_describe(const struct ef_access *access)
{
    EF_FREE char *list = ef_strings_join(&access->clients, ", ");
    EF_FREE char *clients = ef_escape_text(list);

    if (access->is_open)
        return ef_strdup("every tool");
    if (access->verdict.mask == EF_MASKED_FROM_TOOLS)
        return ef_strdup("the agent");
    if (access->is_granted)
        return ef_format("its holders%s%s", *clients ? ", " : "", clients);
    return *clients ? EF_TAKE(clients) : ef_strdup("nobody");
}
