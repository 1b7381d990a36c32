/*
 * Inside a fence this executable is not judged, and so may start with a hostile environment. Hence
 * no setlocale or iconv, and there no NSS module: each loads code from where the environment says.
 */
#include <nss.h>
#include <string.h>

#include "base/error.h"
#include "cli/enable/shims.h"
#include "cli/framework/arguments.h"
#include "cli/framework/command.h"
#include "cli/framework/help.h"
#include "clients/clients.h"
#include "host/query.h"
#include "launch/environment.h"
#include "launch/in_namespace.h"
#include "launch/lend_shim.h"

/* Each is an `ef_command_NAME`. The help lists them in this order. */
// clang-format off
#define COMMANDS(X) \
    X(run) X(allow) X(enable) X(disable) X(edit) X(exec) \
    X(why) X(learn) X(events) X(status) X(doctor) X(scan) \
    X(check) X(compile) X(presets) \
    X(daemon) X(tag) X(untag) X(reload) X(unload) X(oci_hook) X(oci_runtime) \
    X(completions) X(help)
// clang-format on

#define DECLARE(name) extern const struct ef_command ef_command_##name;
#define ADDRESS(name) &ef_command_##name,

COMMANDS(DECLARE)

static const struct ef_command *const commands[] = {COMMANDS(ADDRESS) NULL};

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

static bool is_lend_shim(char **argv)
{
    (void)argv;
    return ef_lend_shim_is_this();
}

static bool is_wrapper(char **argv)
{
    return argv[0] && wrapped_name(argv[0]);
}

static int run_wrapper(char **argv)
{
    size_t count = 1;

    while (argv[count])
        count++;

    EF_FREE char **arguments = ef_alloc(count + 2, sizeof(*arguments));

    arguments[0] = "--";
    arguments[1] = wrapped_name(argv[0]);
    memcpy(arguments + 2, argv + 1, count * sizeof(*argv));
    return ef_command_invoke(commands, &ef_command_exec, arguments);
}

static bool is_shim(char **argv)
{
    return argv[0] && argv[1] && argv[2] && strcmp(argv[1], EF_SHIMS_OPTION) == 0;
}

static int run_shim(char **argv)
{
    return ef_shim_start(commands, argv + 2);
}

static int (*find_client(char **argv))(char **argv)
{
    static const struct {
        const char *name;
        int (*run)(char **argv);
    } clients[] = {{"ssh", ef_client_ssh},
                   {"scp", ef_client_copy_by_ssh},
                   {"sftp", ef_client_copy_by_ssh},
                   {"git-gpg", ef_client_gpg},
                   {"git-ssh-keygen", ef_client_ssh_keygen},
                   {"git-credential-envfence", ef_client_git_credential},
                   {"npx", ef_client_launcher},
                   {"uvx", ef_client_launcher},
                   {"npx-sh", ef_client_npx_shell}};

    for (size_t i = 0; argv[0] && i < EF_COUNT(clients); i++) {
        if (strcmp(basename(argv[0]), clients[i].name) == 0)
            return clients[i].run;
    }
    return NULL;
}

static bool is_client(char **argv)
{
    return find_client(argv) != NULL;
}

static int run_client(char **argv)
{
    return find_client(argv)(argv);
}

static bool is_resumed(char **argv)
{
    return argv[0] && argv[1] && argv[2] && strcmp(argv[1], EF_IN_NAMESPACE_OPTION) == 0;
}

static int run_resumed(char **argv)
{
    return ef_namespace_resume(argv[2]);
}

static int run_command(char **argv)
{
    if (!argv[0] || !argv[1]) {
        ef_help_print_overview(commands, stderr);
        return EF_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("envfence " EF_VERSION);
        return EF_EXIT_OK;
    }

    bool asks_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const struct ef_command *command = ef_command_find(commands, asks_help ? "help" : argv[1]);

    return command ? ef_command_invoke(commands, command, argv + 2) : EF_EXIT_USAGE;
}

/* The programs that this executable can be. The first row that applies is run. */
static const struct program {
    bool (*applies)(char **argv); /* NULL for always */
    int (*run)(char **argv);
    bool restores_environment; /* see ef_environment_restore */
} programs[] = {
    {is_lend_shim, ef_lend_shim_deliver, false}, /* see launch/secret_server.h */
    {is_client, run_client, true},               /* see clients/clients.h */
    {is_wrapper, run_wrapper, true},             /* envfence-NAME ARG... */
    {is_shim, run_shim, true},                   /* envfence --enabled SCRIPT ARG... */
    {is_resumed, run_resumed, true},             /* see launch/in_namespace.h */
    {NULL, run_command, true},                   /* envfence COMMAND ARG... */
};

int main(int argc, char **argv)
{
    const struct program *program = programs;

    while (program->applies && !program->applies(argv))
        program++;
    if (program->restores_environment) {
        ef_environment_restore(argv, argc);
        if (ef_query_is_fenced())
            __nss_configure_lookup("passwd", "files");
    }

    int status = program->run(argv);

    if (fflush(stdout) != 0)
        ef_say("cannot write to standard output: %m");
    else if (ferror(stdout))
        ef_say("cannot write to standard output");
    else
        return status;
    return status == EF_EXIT_OK ? EF_EXIT_FAILED : status;
}
