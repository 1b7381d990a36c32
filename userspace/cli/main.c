/*
 * Inside a fence this executable is not judged, and so may start with a hostile environment. Hence
 * no setlocale or iconv, and there no NSS module: each loads code from where the environment says.
 */
#include <nss.h>
#include <string.h>

#include "base/error.h"
#include "cli/command_table.h"
#include "cli/enable/enabled.h"
#include "cli/framework/arguments.h"
#include "cli/framework/help.h"
#include "host/query.h"
#include "launch/environment.h"
#include "launch/lend_shim.h"
#include "launch/shims.h"

/* Returns NAME if the program was called as `envfence-NAME`, else NULL. */
static char *wrapped_name(char *program)
{
    static const char prefix[] = "envfence-";
    char *slash = strrchr(program, '/');
    char *name = slash ? slash + 1 : program;

    name += name[0] == '-'; /* how login(1) marks a login shell */
    if (strncmp(name, prefix, strlen(prefix)) != 0 || name[strlen(prefix)] == '\0')
        return NULL;
    return name + strlen(prefix);
}

static int run_as_wrapper(char *name, int argc, char **argv)
{
    const struct ef_command *command = ef_command_find(ef_commands, "exec");
    EF_FREE char **arguments = ef_alloc((size_t)argc + 2, sizeof(*arguments));

    if (!command)
        return EF_EXIT_NOT_STARTED;
    arguments[0] = "--";
    arguments[1] = name;
    memcpy(arguments + 2, argv + 1, (size_t)argc * sizeof(*argv));
    return ef_command_invoke(ef_commands, command, arguments);
}

static int dispatch(int argc, char **argv)
{
    char *wrapped = argc > 0 ? wrapped_name(argv[0]) : NULL;

    if (wrapped)
        return run_as_wrapper(wrapped, argc, argv);
    if (argc < 2) {
        ef_help_print_overview(ef_commands, stderr);
        return EF_EXIT_USAGE;
    }
    if (argc > 2 && strcmp(argv[1], EF_SHIMS_OPTION) == 0)
        return ef_enabled_start(ef_commands, argv + 2);
    if (strcmp(argv[1], "--version") == 0) {
        puts("envfence " EF_VERSION);
        return EF_EXIT_OK;
    }

    bool asks_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const struct ef_command *command = ef_command_find(ef_commands, asks_help ? "help" : argv[1]);

    return command ? ef_command_invoke(ef_commands, command, argv + 2) : EF_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (ef_lend_shim_is_this())
        return ef_lend_shim_deliver(argv);
    ef_environment_restore(argv, argc);
    if (ef_query_is_fenced())
        __nss_configure_lookup("passwd", "files");

    int status = dispatch(argc, argv);

    if (fflush(stdout) != 0)
        ef_say("cannot write to standard output: %m");
    else if (ferror(stdout))
        ef_say("cannot write to standard output");
    else
        return status;
    return status == EF_EXIT_OK ? EF_EXIT_FAILED : status;
}
