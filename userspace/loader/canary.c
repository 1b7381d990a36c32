#include "loader/canary.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "control/request.h"
#include "host/cgroup.h"

#define SHELL "/bin/sh"
#define CANARY_FILE EF_RUN_FOLDER "/canary"
#define CANARY_LINK CANARY_FILE "-link"
#define TRIES 3

enum outcome {
    OUTCOME_PROVEN = 40,
    OUTCOME_RAN = 41,
    OUTCOME_BROKEN = 42,
};

/* Tables in which no variable is allowed, and every file is hidden. */
static int add_tables(const struct ef_guard *guard, enum ef_canary canary)
{
    const struct ef_tables header = {.classes = 1, .verdicts = 2, .start[EF_START_FILE] = 1};
    EF_FREE struct ef_tables *tables = ef_alloc(ef_tables_size(&header), 1);
    union ef_verdict *verdicts = (void *)((char *)tables + ef_tables_verdicts_offset(&header));
    uint32_t present = 0;

    /*
     * Reuse the canary's tables if they are loaded, since adding tables waits for every CPU. Those
     * of an earlier release hide no file, so the file canary always loads its own.
     */
    if (canary == EF_CANARY_EXEC &&
        bpf_map_lookup_elem(guard->tiers[EF_TIER_SMALL], &(uint32_t){EF_CANARY_IMAGE}, &present) ==
            0)
        return 0;
    *tables = header;
    verdicts[0].entry = (struct ef_entry_verdict){.rule = EF_NO_RULE,
                                                  .reason = EF_REASON_NOT_ALLOWED,
                                                  .grant = EF_NO_BIT,
                                                  .required = EF_NO_BIT};
    verdicts[1].path = (struct ef_path_verdict){.rule = EF_NO_RULE, .access = EF_PATH_GUARDED};
    return ef_guard_add_tables(guard, EF_CANARY_IMAGE, tables);
}

static int try_exec(const struct ef_cgroup *cgroup)
{
    if (chdir("/") == 0 && ef_cgroup_move(cgroup->fd, 0) == 0) {
        execle(SHELL, "sh", "-c", "exit 41", NULL, (char *[]){"ENVFENCE_CANARY=1", NULL});
        if (errno == EPERM)
            execle(SHELL, "sh", "-c", "exit 40", NULL, (char *[]){NULL});
    }
    return OUTCOME_BROKEN;
}

static int try_file(const struct ef_cgroup *cgroup)
{
    if (ef_file_replace(CANARY_FILE, 0600, "canary", strlen("canary")) < 0 ||
        close(open(CANARY_FILE, O_RDONLY | O_CLOEXEC)) < 0 || ef_cgroup_move(cgroup->fd, 0) < 0)
        return OUTCOME_BROKEN;
    if (open(CANARY_FILE, O_RDONLY | O_CLOEXEC) >= 0 || link(CANARY_FILE, CANARY_LINK) == 0 ||
        unlink(CANARY_FILE) == 0)
        return OUTCOME_RAN;
    return errno == EACCES ? OUTCOME_PROVEN : OUTCOME_BROKEN;
}

static int try_in(const struct ef_guard *guard, enum ef_canary canary,
                  const struct ef_cgroup *cgroup, int *status)
{
    const struct ef_fence fence = {
        .policy_ref = {.epoch = 1,
                       .image = EF_CANARY_IMAGE,
                       .mode = EF_MODE_ENFORCE,
                       .guards = canary == EF_CANARY_FILE ? EF_GUARD_PATHS : 0},
        .level = (uint16_t)cgroup->level,
        .origin = EF_ORIGIN_CANARY,
    };
    int result = add_tables(guard, canary);

    if (result == 0)
        result = ef_guard_add_fence(guard, cgroup->id, &fence);
    if (result < 0)
        return result;

    pid_t child = fork();

    if (child == 0)
        _exit(canary == EF_CANARY_FILE ? try_file(cgroup) : try_exec(cgroup));
    return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0 ? -errno : 0;
}

static int run_once(const struct ef_guard *guard, enum ef_canary canary, struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup own = EF_NO_CGROUP;
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    int status = 0;
    int result = ef_cgroup_open_of(guard->cgroups, getpid(), &own);

    if (result == 0)
        result = ef_cgroup_make(&own, &cgroup);
    if (result < 0)
        return ef_fail(error, result, "cannot make a cgroup for the canary: %m");

    result = try_in(guard, canary, &cgroup, &status);
    ef_cgroup_remove(&cgroup);
    unlink(CANARY_FILE);
    unlink(CANARY_LINK);
    if (result < 0)
        return ef_fail(error, result, "cannot start the canary: %m");
    if (WIFEXITED(status) && WEXITSTATUS(status) == OUTCOME_PROVEN)
        return 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == OUTCOME_RAN)
        return ef_fail(error, -ENOMSG, "the guard is loaded, but did not refuse the canary %s",
                       canary == EF_CANARY_FILE ? "its file" : "exec");
    return ef_fail(error, -EIO, "the canary could not enter its fence, or %s",
                   canary == EF_CANARY_FILE ? "make " CANARY_FILE : "run " SHELL " there");
}

int ef_canary_run(const struct ef_guard *guard, enum ef_canary canary, struct ef_error *error)
{
    int result = run_once(guard, canary, error);

    for (int tries = 1; result < 0 && result != -ENOMSG && tries < TRIES; tries++) {
        ef_say("warning: %s; trying again in a second", error->text);
        sleep(1);
        result = run_once(guard, canary, error);
    }
    return result;
}
