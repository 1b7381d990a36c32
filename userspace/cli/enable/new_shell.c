#include "cli/enable/new_shell.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "cli/enable/changes.h"
#include "cli/enable/shims.h"
#include "policy/resolve/lend_clients.h"

#define PATIENCE_MS 20000
#define STEP_MS 10
#define OUTPUT_SIZE_MAX (16U << 20)

/* Start-up files print what they like, so each answer has a mark. */
#define ASKED "envfence-has-asked"
#define ZDOTDIR_IS "envfence-zdotdir="

char *ef_new_shell_find(const char *shell)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    const char *login = getenv("SHELL");

    if (strcmp(shell, "sh") == 0)
        return ef_strdup("/bin/sh");
    if (login && *login == '/' && strcmp(basename(login), shell) == 0 && access(login, X_OK) == 0)
        return ef_strdup(login);
    ef_command_look_up(shell, EF_SUBJECT_CALLER, &found);
    return found.count > 0 ? ef_strdup(found.items[0]) : NULL;
}

/*
 * In a session of its own, an interactive shell cannot take over the user's terminal. In the home,
 * no hook runs a project's code.
 */
static _Noreturn void become_shell(const char *program, const char *options, const char *script,
                                   int output)
{
    const char *home = getenv("HOME");
    int null = open("/dev/null", O_RDWR);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setsid() >= 0 && home && chdir(home) == 0 && null >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0) {
        ef_close_all_but(STDERR_FILENO + 1, NULL, 0);
        execl(program, program, options, script, NULL);
    }
    _exit(EXIT_FAILURE);
}

static void await_end(pid_t shell)
{
    for (int waited = 0; waited < PATIENCE_MS && !ef_changes_are_interrupted(); waited += STEP_MS) {
        if (waitpid(shell, NULL, WNOHANG) != 0)
            return;
        usleep(STEP_MS * 1000);
    }
    kill(-shell, SIGKILL);
    kill(shell, SIGKILL);
    waitpid(shell, NULL, 0);
}

/* Returns what it printed. That goes to a file, since a daemon of its making would hold a pipe. */
static char *run_script(const char *program, const char *options, const char *script)
{
    EF_CLOSE int output = memfd_create("shell", MFD_CLOEXEC);
    pid_t shell = output < 0 ? -1 : fork();
    char *text = NULL;
    size_t size = 0;

    if (shell == 0)
        become_shell(program, options, script, output);
    if (shell > 0)
        await_end(shell);
    if (shell < 0 || lseek(output, 0, SEEK_SET) < 0 ||
        ef_fd_read(output, OUTPUT_SIZE_MAX, &text, &size) < 0)
        return ef_strdup("");
    for (char *nul = text; (nul = memchr(nul, '\0', size - (size_t)(nul - text)));)
        *nul = ' ';
    return text;
}

/*
 * Only running the name follows every alias and function. Where that leads to the program itself,
 * the program gets an option that it does not know, and no input.
 */
enum ef_shell_answer ef_new_shell_try(const char *program, const char *options, const char *command)
{
    EF_FREE char *script = ef_format("echo " ASKED "; %s " EF_SHIMS_QUESTION, command);
    EF_FREE char *output = run_script(program, options, script);
    const char *asked = strstr(output, ASKED "\n");

    if (!asked)
        return EF_SHELL_SILENT;
    return strstr(asked, EF_SHIMS_ANSWER) ? EF_SHELL_FENCED : EF_SHELL_UNFENCED;
}

char *ef_new_shell_ask_zdotdir(void)
{
    EF_FREE char *zsh = ef_new_shell_find("zsh");
    EF_FREE char *output =
        zsh ? run_script(zsh, "-c", "print -r -- " ZDOTDIR_IS "${ZDOTDIR-}") : NULL;
    const char *answer = output ? strstr(output, ZDOTDIR_IS) : NULL;

    if (!answer)
        return NULL;
    answer += strlen(ZDOTDIR_IS);
    return ef_copy(answer, strcspn(answer, "\n"));
}
