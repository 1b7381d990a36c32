#include "allowed/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/load/load.h"

#define FOLDER EF_USERS_POLICY_FOLDER "/allowed"

struct ef_project ef_project_identify(void)
{
    EF_FREE char *path = ef_project_find();
    struct statx folder = {0};

    path = path ? path : getcwd(NULL, 0);
    if (!path || statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &folder) < 0)
        return (struct ef_project){0};
    if (!(folder.stx_mask & STATX_BTIME))
        folder.stx_btime = (struct statx_timestamp){0};

    EF_FREE char *text = ef_format("%llu %lld.%u %s", folder.stx_ino, folder.stx_btime.tv_sec,
                                   folder.stx_btime.tv_nsec, path);

    return (struct ef_project){EF_TAKE(path), ef_digest(text)};
}

void ef_project_clear(struct ef_project *project)
{
    free(project->path);
    free(project->id);
}

char *ef_allowed_path(enum ef_extent extent, const struct ef_project *project, uint64_t fence)
{
    EF_FREE char *relative = NULL;

    if (extent == EF_EXTENT_ALWAYS)
        relative = ef_strdup(FOLDER "/always.policy");
    else if (project->id && extent == EF_EXTENT_PROJECT)
        relative = ef_format(FOLDER "/%s.policy", project->id);
    else if (project->id && fence)
        relative = ef_format(FOLDER "/%s-once-%" PRIu64 ".policy", project->id, fence);
    return relative ? ef_path_at_home(relative) : NULL;
}

/* If `draft` is not NULL, that file is read in the place of the first. */
static int load(const struct ef_strings *paths, const char *draft, struct ef_policy *policy)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    int result = ef_image_load(&(struct ef_load){.policies = paths,
                                                 .edited = draft ? paths->items[0] : NULL,
                                                 .draft = draft,
                                                 .resolve_programs = true,
                                                 .diagnostics = stderr},
                               &image);

    *policy = image.policy;
    image.policy = (struct ef_policy){0};
    return result;
}

/* A service is often left with the HOME of somebody whose folder it may not enter. */
int ef_allowed_load(const struct ef_project *project, uint64_t fence, struct ef_policy *policy)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    struct stat file;

    *policy = (struct ef_policy){0};
    for (enum ef_extent extent = EF_EXTENT_ALWAYS; extent <= EF_EXTENT_ONCE; extent++) {
        EF_FREE char *path = ef_allowed_path(extent, project, fence);

        if (path && stat(path, &file) == 0 && file.st_uid == getuid())
            ef_strings_add(&paths, path);
    }
    return paths.count > 0 ? load(&paths, NULL, policy) : 0;
}

void ef_allowed_read(const char *path, struct ef_strings *lines)
{
    EF_FREE char *bytes = NULL;
    EF_FREE char *text = NULL;
    size_t size = 0;

    if (!path || ef_file_read(AT_FDCWD, path, EF_POLICY_FILE_MAX, &bytes, &size) < 0 ||
        ef_text_decode(bytes, size, &text, &(struct ef_error){0}) < 0)
        return;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (*line && !(line == text && *line == '#'))
            ef_strings_add(lines, line);
    }
}

const char *ef_allowed_label(const char *line)
{
    const char *mark = strstr(line, EF_LABEL_MARK);

    return mark ? mark + strlen(EF_LABEL_MARK) : "";
}

int ef_allowed_write(const char *path, const char *heading, const struct ef_strings *lines,
                     struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = {0};
    EF_AUTO(ef_policy_clear) struct ef_policy policy = {0};
    EF_FREE char *shown = ef_escape_text(path);
    EF_FREE char *shown_heading = ef_escape_text(heading);
    EF_FREE char *body = ef_strings_join(lines, "\n");
    EF_FREE char *text = ef_format("# %s\n%s\n", shown_heading, body);
    EF_FREE char *draft = ef_format("%s.%d", path, getpid());

    if (lines->count == 0)
        return unlink(path) == 0 || errno == ENOENT
                   ? 0
                   : ef_fail(error, -errno, "cannot remove %s: %m", shown);

    int result = ef_folder_make_above(path, 0700, &made);

    if (result == 0)
        result = ef_file_replace(draft, 0600, text, strlen(text));
    if (result < 0)
        return ef_fail(error, result, "cannot write %s: %m", shown);
    if (load(&(struct ef_strings){(char *[]){(char *)path}, 1}, draft, &policy) < 0)
        result = ef_fail(error, -EINVAL, "nothing was changed");
    else if (rename(draft, path) < 0)
        result = ef_fail(error, -errno, "cannot write %s: %m", shown);
    unlink(draft);
    return result;
}
