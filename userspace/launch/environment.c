#include "launch/environment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/exit.h"
#include "host/query.h"

#define DEFAULT_PATH "/bin:/usr/bin"
#define SHELL "/bin/sh"

/*
 * The C library removes only the pointers from `environ`. The strings are still on the stack,
 * between the last argument and the program's name.
 */
void ef_environment_restore(char *const *argv, int argc)
{
    const char *end = (const char *)getauxval(AT_EXECFN);

    if (!getauxval(AT_SECURE) || argc < 1 || getuid() != geteuid() || getgid() != getegid())
        return;
    for (char *entry = strchr(argv[argc - 1], '\0') + 1; entry < end; entry += strlen(entry) + 1) {
        EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));

        /* The dynamic loader has cut GLIBC_TUNABLES into pieces here, which are no variables. */
        if (*name && strchr(entry, '=') && !getenv(name) && strncmp(name, "glibc.", 6) != 0)
            putenv(entry);
    }
}

size_t ef_environment_blank_refused(void)
{
    bool fenced = ef_query_is_fenced();
    size_t count = 0;

    for (char **entry = environ; fenced && entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');

        if (!equals || !equals[1] || !ef_query_is_refused(*entry, ""))
            continue;
        /* Never freed: it is part of the environment now. */
        *entry = ef_format("%.*s=hidden", (int)(equals - *entry), *entry);
        count++;
    }
    return count;
}

static int check_executable(const char *path)
{
    struct stat file;

    if (stat(path, &file) < 0)
        return -errno;
    return S_ISREG(file.st_mode) && eaccess(path, X_OK) == 0 ? 0 : -EACCES;
}

static int find_program(const char *name, char **path)
{
    if (strchr(name, '/') || !*name) {
        *path = ef_strdup(name);
        return check_executable(name);
    }

    const char *search = getenv("PATH");
    EF_FREE char *folders = ef_strdup(search ? search : DEFAULT_PATH);
    char *rest = folders;
    int result = -ENOENT;

    for (const char *folder; (folder = strsep(&rest, ":"));) {
        EF_FREE char *candidate = ef_format("%s/%s", *folder ? folder : ".", name);
        int found = check_executable(candidate);

        if (found == 0) {
            *path = EF_TAKE(candidate);
            return 0;
        }
        if (found == -EACCES && access(candidate, F_OK) == 0)
            result = found;
    }
    return result;
}

static bool is_this_executable(const char *path)
{
    struct stat own;
    struct stat other;

    return stat("/proc/self/exe", &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static char *find_stand_in(const struct ef_handover *handover, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;

    for (char **stand_in = handover->stand_ins; stand_in && *stand_in; stand_in++) {
        if (strncmp(*stand_in, entry, length) == 0)
            return *stand_in;
    }
    return NULL;
}

static int filter_and_exec(const struct ef_handover *handover, const char *path, char **arguments,
                           bool reports)
{
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char **kept = NULL;
    EF_FREE char **withheld = NULL;
    size_t kept_count = 0;
    size_t withheld_count = 0;
    bool filters = handover->always_filter || (ef_query_is_fenced() && !is_this_executable(path));

    for (char **entry = environ; entry && *entry; entry++) {
        if (filters && ef_query_is_refused(*entry, real ? real : ""))
            *EF_APPEND(withheld, withheld_count) = *entry;
        else
            *EF_APPEND(kept, kept_count) = *entry;
    }

    size_t passed = kept_count;

    for (size_t i = 0; i < withheld_count; i++) {
        char *stand_in = find_stand_in(handover, withheld[i]);

        if (stand_in && !ef_query_is_refused(stand_in, real ? real : ""))
            *EF_APPEND(kept, kept_count) = stand_in;
    }
    *EF_APPEND(kept, kept_count) = NULL;
    if (reports && handover->report)
        handover->report(withheld, withheld_count, kept_count - 1 - passed, handover->context);
    execve(path, arguments, kept);
    return -errno;
}

/* A script without #! is the shell's to run. */
static int exec_through_shell(const struct ef_handover *handover, char *path)
{
    EF_FREE char **arguments = NULL;
    size_t count = 0;

    *EF_APPEND(arguments, count) = SHELL;
    *EF_APPEND(arguments, count) = path;
    for (char **argument = handover->command + 1; *argument; argument++)
        *EF_APPEND(arguments, count) = *argument;
    *EF_APPEND(arguments, count) = NULL;
    return filter_and_exec(handover, SHELL, arguments, false);
}

int ef_handover_exec(const struct ef_handover *handover)
{
    const char *name = handover->command[0];
    EF_FREE char *path = NULL;
    int result = find_program(name, &path);

    if (result == 0)
        result = filter_and_exec(handover, path, handover->command, true);
    if (result == -ENOEXEC)
        result = exec_through_shell(handover, path);

    /* What looks like an assignment may hold a secret. */
    size_t length = strcspn(name, "=");
    EF_FREE char *shown = ef_escape(name, length);

    if (name[length] == '=')
        ef_say("cannot run '%s=...': to set a variable, start the command with `env`", shown);
    else
        ef_say("cannot run '%s': %s%s", shown, strerror(-result),
               result == -EPERM ? "; `envfence why` tells what the fence objects to" : "");
    return result == -ENOENT ? EF_EXIT_NOT_FOUND : EF_EXIT_CANNOT_RUN;
}
