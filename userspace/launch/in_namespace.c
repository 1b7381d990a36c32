#include "launch/in_namespace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/exit.h"
#include "base/file.h"
#include "base/json.h"
#include "launch/command_process.h"
#include "launch/supervisor.h"

/* The file that is handed over holds a line of JSON, a NUL, and the image. */
#define STATE_SIZE_MAX (64U << 20)
#define STATE_FORMAT "{s:i, s:i, s:b, s:i, s:i, s:i, s:I, s:o, s:o, s:o, s:o, s:O*}"

static json_t *list(const struct ef_strings *strings)
{
    return ef_json_texts(strings ? strings->items : NULL);
}

/* Takes a descriptor that is closed at an exec, and returns one that is not. */
static int inheritable(int fd)
{
    EF_CLOSE int original = fd;

    return fcntl(original, F_DUPFD, STDERR_FILENO + 1);
}

/*
 * The exec of a program with a capability takes variables such as TMPDIR away, lowers the limit of
 * the stack, and clears the signal for the parent's death. So those are handed over too.
 */
void ef_namespace_enter(const struct ef_launcher *launcher, const struct ef_mounter *mounter,
                        int parent)
{
    EF_CLOSE int state = inheritable(memfd_create("start", MFD_CLOEXEC));
    EF_CLOSE int program = inheritable(open("/proc/self/exe", O_PATH | O_CLOEXEC));
    EF_CLOSE int to_parent = inheritable(dup(parent));
    EF_FREE void *image = NULL;
    size_t image_size = 0;
    struct rlimit stack;

    getrlimit(RLIMIT_STACK, &stack);
    ef_image_encode(launcher->image, &image, &image_size);

    json_auto_t *fields = json_pack(
        STATE_FORMAT, "mode", launcher->mode, "verbosity", launcher->verbosity, "allow_new_privs",
        launcher->allow_new_privs, "parent", to_parent, "parent_pid", getppid(), "program", program,
        "stack", (json_int_t)stack.rlim_cur, "command", ef_json_texts(launcher->command),
        "policies", list(launcher->policies), "hidden", list(launcher->hidden_in_repository),
        "environment", ef_json_texts(environ), "notes", launcher->notes);
    EF_FREE char *line = ef_json_line(fields);
    EF_FREE char *path = ef_format("/proc/self/fd/%d", program);
    EF_FREE char *number = ef_format("%d", state);

    if (program >= 0 && to_parent >= 0 && ef_fd_write(state, line, strlen(line) + 1) == 0 &&
        ef_fd_write(state, image, image_size) == 0 && lseek(state, 0, SEEK_SET) == 0)
        ef_mounter_execute(mounter, (char *[]){path, EF_IN_NAMESPACE_OPTION, number, NULL});
}

static json_t *read_state(int fd, struct ef_image *image)
{
    EF_CLOSE int state = fd;
    EF_FREE char *bytes = NULL;
    size_t size = 0;

    if (ef_fd_read(state, STATE_SIZE_MAX, &bytes, &size) < 0)
        return NULL;

    size_t head = strlen(bytes) + 1;

    if (head >= size ||
        ef_image_decode(bytes + head, size - head, image, &(struct ef_error){0}) < 0)
        return NULL;
    return json_loads(bytes, 0, NULL);
}

int ef_namespace_resume(const char *descriptor)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings command = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings policies = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings hidden = {0};
    static struct ef_strings environment;
    json_auto_t *state = read_state((int)strtol(descriptor, NULL, 10), &image);
    long long mode = ef_json_number(state, "mode");
    int parent = (int)ef_json_number(state, "parent");
    struct rlimit stack;

    ef_json_read_texts(json_object_get(state, "command"), &command);
    if (command.count == 0 || mode < 0 || mode >= EF_MODE_COUNT) {
        ef_say(EF_IN_NAMESPACE_OPTION " is a part of `envfence run`, and is not given by hand");
        return EF_EXIT_NOT_STARTED;
    }
    ef_supervisor_die_with((pid_t)ef_json_number(state, "parent_pid"));
    ef_supervisor_survive_broken_pipes();
    prctl(PR_SET_NAME, "envfence");
    close((int)ef_json_number(state, "program"));
    fcntl(parent, F_SETFD, FD_CLOEXEC);
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = (rlim_t)ef_json_number(state, "stack");
    setrlimit(RLIMIT_STACK, &stack);
    ef_json_read_texts(json_object_get(state, "policies"), &policies);
    ef_json_read_texts(json_object_get(state, "hidden"), &hidden);
    ef_json_read_texts(json_object_get(state, "environment"), &environment);
    if (environment.items)
        environ = environment.items;

    const struct ef_launcher launcher = {
        .image = &image,
        .mode = (enum ef_mode)mode,
        .command = command.items,
        .policies = &policies,
        .hidden_in_repository = &hidden,
        .notes = json_object_get(state, "notes"),
        .verbosity = (enum ef_verbosity)ef_json_number(state, "verbosity"),
        .allow_new_privs = json_is_true(json_object_get(state, "allow_new_privs")),
    };

    return ef_command_process_run(&launcher, true, parent);
}
