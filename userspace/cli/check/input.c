#include "cli/check/input.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "launch/environment.h"
#include "policy/env_file/env_file.h"

/* More than the kernel lets any environment hold. */
#define INPUT_MAX (8U << 20)

static int complain(const char *path, const char *cause)
{
    EF_FREE char *shown = ef_escape_text(path);

    ef_say("cannot read %s: %s", strcmp(path, "-") == 0 ? "standard input" : shown, cause);
    return EF_EXIT_USAGE;
}

static int read_input(const char *path, char **bytes, size_t *size)
{
    int result = strcmp(path, "-") == 0 ? ef_fd_read(STDIN_FILENO, INPUT_MAX, bytes, size)
                                        : ef_file_read(AT_FDCWD, path, INPUT_MAX, bytes, size);

    if (result == -EFBIG)
        return complain(path, "it is larger than 8 MiB, which no environment is");
    return result < 0 ? complain(path, strerror(-result)) : EF_EXIT_OK;
}

static void split_at_nuls(const char *bytes, size_t size, struct ef_strings *entries)
{
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        ef_strings_add(entries, bytes + at);
}

static int read_dump(const char *path, struct ef_strings *entries)
{
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int status = read_input(path, &bytes, &size);

    if (status != EF_EXIT_OK)
        return status;
    if (strlen(bytes) == size && strpbrk(bytes, "\r\n"))
        return complain(path, "it has lines and no NUL; use --env-file, or make it with 'env -0'");
    if (strncmp(bytes, EF_BYTE_ORDER_MARK, strlen(EF_BYTE_ORDER_MARK)) == 0 ||
        strspn(bytes, "\xfe\xff") == 2)
        return complain(path, "it has a byte order mark, so it was saved as text; use --env-file, "
                              "or make it with 'env -0'");

    /* An editor or `echo` may have added a line end after the last NUL. */
    const char *last = memrchr(bytes, '\0', size);

    if (last && last[1 + strspn(last + 1, "\r\n")] == '\0')
        size = (size_t)(last - bytes) + 1;
    split_at_nuls(bytes, size, entries);
    return EF_EXIT_OK;
}

static int read_process(const struct ef_call *call, const char *pid, struct ef_strings *entries)
{
    if (pid[0] < '1' || pid[strspn(pid, "0123456789")] != '\0' || strlen(pid) > 10)
        return ef_call_reject(call, "--pid takes the number of a process");

    EF_FREE char *path = ef_format("/proc/%s/environ", pid);
    EF_FREE char *program = ef_format("/proc/%s/exe", pid);
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int result = ef_file_read(AT_FDCWD, path, INPUT_MAX, &bytes, &size);

    /* A zombie or a kernel thread shows an empty environment, which must not pass as clean. */
    if (result == 0 && size == 0 && readlink(program, &(char){0}, 1) < 0)
        result = -ESRCH;
    if (result == -ENOENT || result == -ESRCH)
        ef_say("no running program has the PID %s", pid);
    else if (result == -EACCES || result == -EPERM)
        ef_say("cannot read %s: %s; ask as its owner or as root, from outside any fence", path,
               strerror(-result));
    else if (result < 0)
        ef_say("cannot read %s: %s", path, strerror(-result));
    split_at_nuls(bytes, size, entries);
    return result < 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
}

/*
 * Stops at a parse error: after such a line, what looks like a name may be part of a secret value.
 */
static void parse_env_file(const struct ef_env_judge *judge, const char *text, const char *dialect,
                           struct ef_env_file *file)
{
    EF_AUTO(ef_env_file_clear) struct ef_env_file other = {0};
    bool is_systemds = dialect && strcmp(dialect, "systemd") == 0;

    if ((is_systemds
             ? ef_systemd_parse(judge->path, text, file, judge->diagnostics)
             : ef_dotenv_parse(judge->path, text, dialect != NULL, file, judge->diagnostics)) < 0)
        return;
    ef_env_file_find_doubts(judge, file);
    if (dialect || judge->diagnostics->errors > 0)
        return;
    ef_systemd_parse(judge->path, text, &other, NULL);
    ef_env_files_compare(judge, file, &other);
}

static int read_env_file(const char *path, const char *dialect, const struct ef_tables *tables,
                         enum ef_start start, struct ef_strings *entries)
{
    EF_FREE char *bytes = NULL;
    EF_FREE char *text = NULL;
    EF_AUTO(ef_env_file_clear) struct ef_env_file file = {0};
    struct ef_diagnostics diagnostics = {.stream = stderr, .warn = true};
    struct ef_error error;
    size_t size = 0;
    int status = read_input(path, &bytes, &size);

    if (status != EF_EXIT_OK)
        return status;
    if (ef_text_decode(bytes, size, &text, &error) < 0) {
        if (size > 0 && bytes[size - 1] == '\0')
            ef_error_set(&error, "%s, or use --env0 for the output of 'env -0'", error.text);
        return complain(path, error.text);
    }
    parse_env_file(&(struct ef_env_judge){tables, start, path, &diagnostics}, text, dialect, &file);
    for (size_t i = 0; i < file.count; i++)
        ef_strings_add(entries, file.entries[i].text);
    ef_diagnostics_finish(&diagnostics);
    return diagnostics.errors > 0 ? EF_EXIT_USAGE : EF_EXIT_OK;
}

int ef_check_read_entries(const struct ef_call *call, const struct ef_tables *tables,
                          enum ef_start start, struct ef_strings *entries)
{
    const char *pid = ef_call_value(call, "pid");
    const char *dump = ef_call_value(call, "env0");
    const char *env_file = ef_call_value(call, "env-file");
    bool given = call->operand_count > 1;

    if (given + !!pid + !!dump + !!env_file > 1)
        return ef_call_reject(call, "give only one of NAME=VALUE..., --pid, --env0 and --env-file");
    if (ef_call_has(call, "dialect") && !env_file)
        return ef_call_reject(call, "--dialect goes with --env-file");
    if (pid)
        return read_process(call, pid, entries);
    if (dump)
        return read_dump(dump, entries);
    if (env_file)
        return read_env_file(env_file, ef_call_value(call, "dialect"), tables, start, entries);
    if (!given && ef_environment_blank_refused() > 0)
        ef_say("the fence around this process withholds some values, so those entries are judged "
               "without them");
    for (char **entry = given ? call->operands + 1 : environ; entry && *entry; entry++)
        ef_strings_add(entries, *entry);
    return EF_EXIT_OK;
}
