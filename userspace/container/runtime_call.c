#include "container/runtime_call.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"

#define COMMAND_LINE_MAX (1U << 20)

/* runc takes any option with one dash or with two. */
static const char *option_value(char *const *words, const char *name)
{
    size_t length = strlen(name);
    const char *value = NULL;

    for (; *words; words++) {
        const char *word = *words + strspn(*words, "-");

        if (word == *words || strncmp(word, name, length) != 0)
            continue;
        if (word[length] == '=')
            value = word + length + 1;
        else if (word[length] == '\0')
            value = words[1];
    }
    return value;
}

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

const char *ef_runtime_call_bundle(char *const *words)
{
    static const char *const take_value[] = {"root",     "log",  "log-format",     "log-level",
                                             "rootless", "criu", "cgroup-manager", NULL};
    static const char *const makers[] = {"create", "run", "restore", NULL};

    for (words++; *words && **words == '-'; words++)
        words += words[1] && is_among(*words + strspn(*words, "-"), take_value);
    if (!*words || !is_among(*words, makers))
        return NULL;

    const char *bundle = option_value(words, "bundle");

    if (!bundle)
        bundle = option_value(words, "b");
    return bundle ? bundle : ".";
}

/* O_NONBLOCK keeps this from waiting if `file` is a pipe without a reader. */
static void append_to(const char *file, int flags, const char *text)
{
    EF_CLOSE int fd =
        open(file, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags, 0600);

    if (fd >= 0)
        ef_fd_write(fd, text, strlen(text));
}

void ef_runtime_call_log(char *const *words, const char *message)
{
    const char *file = option_value(words, "log");
    json_auto_t *entry = json_pack("{s:s, s:o}", "level", "error", "msg", ef_json_message(message));
    EF_FREE char *line = ef_json_line(entry);

    /* crun also has logs such as `journald:ID`, which are no files. */
    if (file && file[0] == '/')
        append_to(file, O_CREAT, line);
}

/*
 * Writes to both the runtime's standard error and its log: Podman shows the log if that holds
 * exactly one error, and otherwise the output.
 */
void ef_runtime_call_report_for_parent(const char *message)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
    EF_FREE char *command_line = ef_format("/proc/%d/cmdline", getppid());
    EF_FREE char *output = ef_format("/proc/%d/fd/2", getppid());
    EF_FREE char *line = ef_format("%s\n", message);
    EF_FREE char *text = NULL;
    size_t size = 0;
    struct stat own;
    struct stat null;

    if (fstat(STDERR_FILENO, &own) < 0 || stat("/dev/null", &null) < 0 ||
        own.st_rdev != null.st_rdev ||
        ef_file_read(AT_FDCWD, command_line, COMMAND_LINE_MAX, &text, &size) < 0)
        return;
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        ef_strings_add(&words, text + at);
    if (words.count == 0 || !ef_runtime_call_bundle(words.items))
        return;
    append_to(output, 0, line);
    ef_runtime_call_log(words.items, message);
}
