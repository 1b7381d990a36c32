#include "daemon/state/private_folders.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/strings.h"
#include "base/tree.h"
#include "daemon/loop.h"
#include "policy/policy.h"

#define NOBODY 65534

struct ef_cleanup_job {
    LIST_ENTRY(ef_cleanup_job) all;
    struct ef_cleanups *cleanups;
    uint64_t fence;
    uid_t owner;
    char *folder;
    sd_event_source *helper;
};

static int make_for(const char *folder, size_t number, uid_t owner, gid_t group)
{
    EF_FREE char *path = ef_format("%s/%zu", folder, number);

    if (mkdir(path, 0700) < 0 || lchown(path, owner, group) < 0)
        return -errno;
    return 0;
}

int ef_private_make(uint64_t fence, const struct ucred *owner, size_t count, char **made,
                    struct ef_error *error)
{
    EF_FREE char *folder = ef_format(EF_PRIVATE_FOLDER "/%" PRIu64 "-XXXXXX", fence);
    int result = ef_folder_make(EF_STATE_FOLDER, 0755);

    if (count > EF_PRIVATE_MAX)
        return ef_fail(error, -E2BIG, "a policy may have at most %d private names", EF_PRIVATE_MAX);
    if (result == 0)
        result = ef_folder_make(EF_PRIVATE_FOLDER, 0711);
    if (result == 0 && !mkdtemp(folder))
        result = -errno;
    if (result == 0)
        *made = ef_strdup(folder);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = make_for(folder, i, owner->uid, owner->gid);
    if (result == 0 && chmod(folder, 0711) < 0)
        result = -errno;
    if (result < 0)
        return ef_fail(error, result, "cannot make a private folder in " EF_PRIVATE_FOLDER ": %m");
    return 0;
}

/* Returns the owner of the first numbered folder that is left, or the uid NOBODY if none is. */
static uid_t owner_of(const char *folder)
{
    for (int i = 0; i < EF_PRIVATE_MAX; i++) {
        EF_FREE char *path = ef_format("%s/%d", folder, i);
        struct stat status;

        if (lstat(path, &status) == 0)
            return status.st_uid;
    }
    return NOBODY;
}

static _Noreturn void empty_as(uid_t owner, const char *folder)
{
    close_range(0, ~0U, 0);

    int top = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW);

    if (setgroups(0, NULL) < 0 || setresgid(NOBODY, NOBODY, NOBODY) < 0 ||
        setresuid(owner, owner, owner) < 0 || prctl(PR_SET_DUMPABLE, 0UL) < 0)
        _exit(EXIT_FAILURE);
    for (int i = 0; i < EF_PRIVATE_MAX; i++) {
        EF_FREE char *name = ef_format("%d", i);

        ef_tree_empty(top, name);
    }
    _exit(EXIT_SUCCESS);
}

static pid_t start_helper(const char *folder)
{
    pid_t helper = fork();

    if (helper == 0)
        empty_as(owner_of(folder), folder);
    return helper;
}

static void remove_emptied(const char *folder)
{
    EF_CLOSE int top = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_folder_list(top, ".", &names);
    for (size_t i = 0; i < names.count; i++)
        unlinkat(top, names.items[i], AT_REMOVEDIR);
    if (rmdir(folder) < 0 && errno != ENOENT)
        ef_say("cannot remove %s: it holds a mount, or what its owner cannot delete", folder);
}

static void forget(struct ef_cleanup_job *job)
{
    LIST_REMOVE(job, all);
    ef_sd.event_source_disable_unref(job->helper);
    free(job->folder);
    free(job);
}

static int on_helper_exit(sd_event_source *source, const siginfo_t *info, void *context)
{
    struct ef_cleanup_job *job = context;
    const struct ef_cleanups *cleanups = job->cleanups;
    uint64_t fence = job->fence;

    (void)source;
    (void)info;
    remove_emptied(job->folder);
    forget(job);
    cleanups->finished(cleanups->context, fence);
    return 0;
}

void ef_private_remove(struct ef_cleanups *cleanups, uint64_t fence, const char *folder)
{
    struct ef_cleanup_job *job = ef_alloc(1, sizeof(*job));
    pid_t helper = start_helper(folder);

    *job = (struct ef_cleanup_job){.cleanups = cleanups,
                                   .fence = fence,
                                   .owner = owner_of(folder),
                                   .folder = ef_strdup(folder)};
    LIST_INSERT_HEAD(&cleanups->jobs, job, all);
    if (helper < 0 || ef_sd.event_add_child(cleanups->loop, &job->helper, helper, WEXITED,
                                            on_helper_exit, job) < 0) {
        ef_say("cannot remove %s now; the next start of the daemon will", folder);
        forget(job);
    }
}

bool ef_private_is_being_removed(const struct ef_cleanups *cleanups, uint64_t fence)
{
    const struct ef_cleanup_job *job = NULL;

    LIST_FOREACH (job, &cleanups->jobs, all) {
        if (job->fence == fence)
            return true;
    }
    return false;
}

void ef_private_count(const struct ef_cleanups *cleanups, struct ef_usage *usage)
{
    const struct ef_cleanup_job *job = NULL;

    LIST_FOREACH (job, &cleanups->jobs, all)
        ef_usage_add(usage, job->owner, 1);
}

void ef_private_clear(struct ef_cleanups *cleanups)
{
    for (struct ef_cleanup_job *job = LIST_FIRST(&cleanups->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, all);
        forget(job);
    }
}

void ef_private_purge(void)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_folder_list(AT_FDCWD, EF_PRIVATE_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_FREE char *folder = ef_format(EF_PRIVATE_FOLDER "/%s", names.items[i]);
        pid_t helper = start_helper(folder);
        int status = 0;

        /* The helper has the owner's uid, so the owner can send it SIGSTOP. Kill it then. */
        if (helper > 0 && waitpid(helper, &status, WUNTRACED) > 0 && WIFSTOPPED(status))
            kill(helper, SIGKILL);
        remove_emptied(folder);
    }
    rmdir(EF_PRIVATE_FOLDER);
    rmdir(EF_STATE_FOLDER);
}
