#include "launch/launcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "control/client.h"
#include "launch/command_process.h"
#include "launch/in_namespace.h"
#include "launch/supervisor.h"

/* If the helper cannot be executed, it is this process that goes on, and masked files are hidden.
 */
static int become_command(const struct ef_launcher *launcher, int to_parent)
{
    struct ef_mounter *mounter = launcher->masks ? &launcher->masks->masks.mounter : NULL;

    if (mounter && mounter->socket >= 0) {
        ef_namespace_enter(launcher, mounter, to_parent);
        ef_mounter_close(mounter);
    }
    return ef_command_process_run(launcher, launcher->masks != NULL, to_parent);
}

static void apply_masks(const struct ef_launcher *launcher, int to_child)
{
    json_auto_t *applied = ef_mask_session_apply(launcher->masks, launcher->fence, launcher->child);
    EF_FREE char *line = ef_json_line(applied);

    ef_fd_write(to_child, line, strlen(line));
}

int ef_launcher_start(struct ef_launcher *launcher, struct ef_error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return ef_fail(error, -errno, "cannot make a socket: %m");

    EF_CLOSE int to_child = ends[0];
    EF_CLOSE int to_parent = ends[1];

    launcher->child = ef_supervisor_fork();
    if (launcher->child < 0)
        return ef_fail(error, -errno, "cannot start a process: %m");
    if (launcher->child == 0) {
        ef_close(&to_child);
        _exit(become_command(launcher, to_parent));
    }
    ef_close(&to_parent);
    ef_supervisor_await(launcher->child, to_child);
    if (TEMP_FAILURE_RETRY(read(to_child, &launcher->fence, sizeof(launcher->fence))) !=
        sizeof(launcher->fence))
        launcher->fence = 0;
    if (launcher->fence && launcher->masks)
        apply_masks(launcher, to_child);
    return 0;
}

void ef_launcher_keep_only_stderr(const struct ef_launcher *launcher)
{
    const struct ef_mask_session *session = launcher->masks;
    const int kept[] = {
        session ? session->masks.mounter.socket : -1,
        session ? session->masks.mounter.shared_file : -1, session ? session->watcher.inotify : -1,
        session ? session->brokering.listener : -1, session ? session->allowing.listener : -1};
    int null = open("/dev/null", O_RDWR);

    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    ef_close_all_but(STDERR_FILENO + 1, kept, EF_COUNT(kept));
}

int ef_launcher_wait(const struct ef_launcher *launcher)
{
    struct ef_mask_session *session = launcher->fence ? launcher->masks : NULL;

    if (!session || session->masks.survey.is_fenced)
        return ef_supervisor_wait(launcher->child, NULL);

    int status = ef_supervisor_wait(launcher->child,
                                    &(struct ef_companion){ef_watcher_start, &session->watcher});

    ef_mask_session_check_git(session);
    return status;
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
