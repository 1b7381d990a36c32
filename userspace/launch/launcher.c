#include "launch/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/exit.h"
#include "base/file.h"
#include "base/json.h"
#include "control/client.h"
#include "host/query.h"
#include "launch/committed.h"
#include "launch/environment.h"
#include "launch/inherited_fds.h"
#include "launch/run_summary.h"
#include "launch/supervisor.h"

static void report_withheld(char *const *entries, size_t count, void *context)
{
    const struct ef_launcher *launcher = context;

    if (launcher->verbosity != EF_VERBOSITY_QUIET && (launcher->mode != EF_MODE_AUDIT || count > 0))
        ef_run_summary_say(launcher->image, entries, count,
                           launcher->verbosity == EF_VERBOSITY_FULL);
}

/* Unsetting first removes duplicates too. */
static int replace(const char *name, const char *value, struct ef_error *error)
{
    if (!name || !value || unsetenv(name) < 0 || setenv(name, value, true) < 0)
        return ef_fail(error, -EINVAL, "cannot set a variable that the policy sets");
    return 0;
}

static int set_variables(const struct ef_policy *policy, json_t *private_folders,
                         struct ef_error *error)
{
    const char *key = NULL;
    json_t *folder = NULL;
    int result = 0;

    for (size_t i = 0; result == 0 && i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (rule->keyword == EF_KEYWORD_SET || rule->keyword == EF_KEYWORD_PIN)
            result = replace(rule->variable.name, rule->variable.value, error);
    }
    json_object_foreach (private_folders, key, folder) {
        EF_FREE char *name = ef_unescape(key);

        if (result == 0)
            result = replace(name, json_string_value(folder), error);
        /* In a sandbox the daemon's folder may be out of sight. */
        if (result == 0 && access(json_string_value(folder), W_OK) < 0)
            result = ef_fail(error, -errno, "cannot use the private folder for %s: %m", key);
    }
    return result;
}

static void describe_fence(const struct ef_launcher *launcher, const json_t *answer)
{
    EF_FREE char *policy = ef_escape_text(launcher->image->policy.name);

    if (launcher->verbosity == EF_VERBOSITY_QUIET)
        return;
    if (launcher->verbosity == EF_VERBOSITY_FULL)
        ef_say("policy %s, mode %s, in cgroup %s", policy, ef_mode_name(launcher->mode),
               ef_json_string(answer, "cgroup"));
    if (launcher->mode == EF_MODE_AUDIT)
        ef_say("mode audit: violations are reported, and nothing is withheld or refused");
    if (*ef_json_string(answer, "weakness"))
        ef_say("warning: %s", ef_json_string(answer, "weakness"));
}

static int enter_fence(const struct ef_launcher *launcher, int to_parent, struct ef_error *error)
{
    json_auto_t *answer = NULL;

    if (!launcher->allow_new_privs && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
        return ef_fail(error, -errno, "cannot set no_new_privs: %m");

    int result = launcher->mode == EF_MODE_AUDIT ? 0 : ef_descriptors_close_dangerous(error);

    if (result == 0)
        result =
            ef_daemon_ask(EF_VERB_RUN,
                          json_pack("{s:s, s:o*}", "mode", ef_mode_name(launcher->mode), "briefing",
                                    launcher->mode == EF_MODE_AUDIT
                                        ? NULL
                                        : ef_run_summary_make(launcher->image, launcher->command[0],
                                                              launcher->policies)),
                          launcher->image, &answer, error);
    if (result < 0)
        return result;

    uint64_t fence = (uint64_t)ef_json_number(answer, "fence");

    ef_fd_write(to_parent, &fence, sizeof(fence));
    /* The kernel's word, not just the daemon's. */
    if (!ef_query_is_fenced())
        return ef_fail(error, -EPROTO,
                       "the kernel does not confirm the fence; see `envfence doctor`");
    describe_fence(launcher, answer);
    return set_variables(&launcher->image->policy, json_object_get(answer, "private"), error);
}

/* In a fence already, the files are the outer fence's to judge, and cannot even be read. */
static int prepare_command(const struct ef_launcher *launcher, int to_parent,
                           struct ef_error *error)
{
    EF_AUTO(ef_committed_clear) struct ef_committed committed = {0};

    if (launcher->hidden_in_repository && !ef_query_is_fenced())
        ef_committed_read(launcher->hidden_in_repository, &committed);

    int result = enter_fence(launcher, to_parent, error);

    return result < 0 ? result : ef_committed_adopt(&committed, error);
}

static int become_command(struct ef_launcher *launcher, int to_parent)
{
    struct ef_error error;

    if (prepare_command(launcher, to_parent, &error) < 0) {
        ef_say("nothing was started: %s", error.text);
        return EF_EXIT_NOT_STARTED;
    }
    return ef_handover_exec(
        &(struct ef_handover){launcher->command, true, report_withheld, launcher});
}

int ef_launcher_start(struct ef_launcher *launcher, struct ef_error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return ef_fail(error, -errno, "cannot make a pipe: %m");

    EF_CLOSE int from_child = ends[0];
    EF_CLOSE int to_parent = ends[1];

    launcher->child = ef_supervisor_fork();
    if (launcher->child < 0)
        return ef_fail(error, -errno, "cannot start a process: %m");
    if (launcher->child == 0)
        _exit(become_command(launcher, to_parent));
    ef_close(&to_parent);
    ef_supervisor_await(launcher->child, from_child);
    if (TEMP_FAILURE_RETRY(read(from_child, &launcher->fence, sizeof(launcher->fence))) !=
        sizeof(launcher->fence))
        launcher->fence = 0;
    return 0;
}

void ef_launcher_keep_only_stderr(void)
{
    int null = open("/dev/null", O_RDWR);

    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, 0);
}

int ef_launcher_finish(const struct ef_launcher *launcher, uint64_t *violations,
                       struct ef_error *error)
{
    json_auto_t *answer = NULL;
    int result =
        ef_daemon_ask(EF_VERB_FINISH, json_pack("{s:I}", "fence", (json_int_t)launcher->fence),
                      NULL, &answer, error);

    *violations = (uint64_t)ef_json_number(answer, "violations");
    return result;
}
