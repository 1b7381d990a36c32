#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "advice/agents.h"
#include "policy_support.h"

/* `output` is the file that stands for standard output during the call. */
static void assert_becomes(const char *output, char *const *command, const char *expected)
{
    int saved = dup(STDOUT_FILENO);
    int fd = open(output, O_WRONLY | O_NOCTTY | O_CLOEXEC);

    assert_true(saved >= 0 && fd >= 0);
    dup2(fd, STDOUT_FILENO);

    EF_AUTO(ef_strings_clear) struct ef_strings words = ef_codex_keep_from_daemon(command);
    EF_FREE char *line = ef_strings_join(&words, " ");

    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(fd);
    assert_string_equal(line, expected);
}

#define TERMINAL "/dev/ptmx"
#define COMMAND(...) ((char *[]){__VA_ARGS__, NULL})

static void only_codex_on_a_terminal_gets_no_daemon(void **state)
{
    (void)state;
    assert_becomes(TERMINAL, COMMAND("/bin/codex"), "/bin/codex --no-daemon");
    assert_becomes(TERMINAL, COMMAND("codex", "resume", "queue"), "codex --no-daemon resume queue");
    assert_becomes(TERMINAL, COMMAND("codex", "--", "--remote"), "codex --no-daemon -- --remote");
    assert_becomes(TERMINAL, COMMAND("claude", "go"), "claude go");
    assert_becomes("/dev/null", COMMAND("codex", "go"), "codex go");
}

static void a_command_that_would_fail_with_no_daemon_stays_as_it_is(void **state)
{
    (void)state;
    assert_becomes(TERMINAL, COMMAND("codex", "go", "--no-daemon"), "codex go --no-daemon");
    assert_becomes(TERMINAL, COMMAND("codex", "--remote", "unix://"), "codex --remote unix://");
    assert_becomes(TERMINAL, COMMAND("codex", "--remote=unix://"), "codex --remote=unix://");
    assert_becomes(TERMINAL, COMMAND("codex", "queue"), "codex queue");
    assert_becomes(TERMINAL, COMMAND("codex", "remote-control"), "codex remote-control");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_codex_on_a_terminal_gets_no_daemon),
        cmocka_unit_test(a_command_that_would_fail_with_no_daemon_stays_as_it_is),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
