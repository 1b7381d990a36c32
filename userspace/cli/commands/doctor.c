#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "advice/agents.h"
#include "base/colour.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "bindings/bindings.h"
#include "cli/commands/doctor_fix.h"
#include "cli/enable/enabled.h"
#include "cli/enable/shims.h"
#include "cli/framework/command.h"
#include "control/client.h"
#include "control/status_text.h"
#include "host/cgroup.h"
#include "host/grub.h"
#include "host/kernel.h"
#include "host/query.h"
#include "loader/programs.h"
#include "mask/mounter.h"
#include "mount_helper/protocol.h"
#include "policy/lint/escape_sockets.h"
#include "policy/resolve/lend_clients.h"

enum grade {
    GRADE_OK,
    GRADE_WARN,
    GRADE_FAIL,
};

/* Prints a finding, and the remedy unless all is well. Returns whether it is a failure. */
static bool EF_PRINTF(4)
    report(enum grade grade, const char *topic, const char *remedy, const char *format, ...)
{
    static const char *const words[] = {"ok", "warn", "FAIL"};
    static const enum ef_colour colours[] = {EF_COLOUR_GREEN, EF_COLOUR_YELLOW, EF_COLOUR_RED};
    va_list arguments;

    printf("%s%-4s%s  %-9s", ef_colour(stdout, colours[grade]), words[grade],
           ef_colour(stdout, EF_COLOUR_RESET), topic);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    if (grade != GRADE_OK)
        printf("%15sremedy: %s\n", "", remedy);
    return grade == GRADE_FAIL;
}

static bool check_kernel(void)
{
    struct utsname names = {0};

    uname(&names);

    /* arm64 got the trampolines that these programs attach through later than x86. */
    unsigned minor = strcmp(names.machine, "aarch64") == 0 ? 4 : 1;
    const char *weakness = ef_backend_weakness(EF_BACKEND_LSM);

    if (!ef_host_kernel_at_least(6, minor, 0))
        return report(GRADE_FAIL, "kernel", "boot a newer kernel", "%s is older than 6.%u",
                      names.release, minor);
    return report(weakness ? GRADE_WARN : GRADE_OK, "kernel", "install your distribution's update",
                  "%s%s%s", names.release, weakness ? ": " : "", weakness ? weakness : "");
}

static bool check_btf(void)
{
    bool present = access("/sys/kernel/btf/vmlinux", F_OK) == 0;

    return report(present ? GRADE_OK : GRADE_FAIL, "BTF",
                  "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, as distributions' are",
                  "/sys/kernel/btf/vmlinux is %s", present ? "there" : "missing");
}

static bool check_lsm(void)
{
    EF_FREE char *lsms = ef_host_lsms();

    if (!lsms)
        return report(GRADE_WARN, "LSM", "mount -t securityfs none /sys/kernel/security",
                      "the list of active LSMs cannot be read");
    if (ef_host_bpf_lsm() == EF_PRESENT)
        return report(GRADE_OK, "LSM", "", "bpf is active: %s", lsms);

    EF_FREE char *wanted = ef_lsm_list_with_bpf(lsms);
    EF_FREE char *remedy = ef_format(
        "`sudo envfence doctor --fix`, or add lsm=%s to the kernel's command line; then reboot",
        wanted ? wanted : "...,bpf");
    const char *weakness = ef_backend_weakness(EF_BACKEND_FMOD_RET);

    return report(GRADE_WARN, "LSM", remedy, "bpf is not active, so the back end is fmod_ret%s%s",
                  weakness ? ": " : "", weakness ? weakness : "");
}

static bool check_lockdown(void)
{
    EF_FREE char *level = ef_host_lockdown();

    if (!ef_host_is_locked_down())
        return report(GRADE_OK, "lockdown", "", "%s", level ? level : "not reported");
    if (strcmp(level, "integrity") != 0)
        return report(GRADE_FAIL, "lockdown", "boot with lockdown=integrity",
                      "%s: no BPF program may read kernel memory", level);
    return report(GRADE_OK, "lockdown", "", "integrity: `mode strip` goes through the daemon");
}

static bool check_cgroups(void)
{
    EF_FREE char *mount = ef_cgroup_find_mount();

    if (!mount)
        return report(GRADE_FAIL, "cgroup2",
                      "on the host, outside any container: mount -t cgroup2 none /sys/fs/cgroup",
                      "the host's hierarchy is not mounted here");
    return report(GRADE_OK, "cgroup2", "", "mounted at %s%s", mount,
                  strcmp(mount, "/sys/fs/cgroup/unified") == 0 ? " (hybrid)" : "");
}

static bool check_bindings(const json_t *status)
{
    static const char mend[] = "mend " EF_BINDINGS_FILE " or the policy, and run `envfence reload`";
    static const char compare[] =
        "if the unit is running, compare the pattern with `systemctl show "
        "-P ControlGroup UNIT`";
    const char *error = ef_json_string(status, "bindings_error");
    bool failed = *error && report(GRADE_FAIL, "bindings", mend, "%s", error);
    const json_t *binding = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(status, "bindings"), index, binding) {
        EF_FREE char *description = ef_binding_describe(binding);

        if (strcmp(ef_json_string(binding, "state"), "ok") != 0)
            failed |= report(GRADE_FAIL, "binding", mend, "%s", description);
        else
            report(ef_json_number(binding, "cgroups") > 0 ? GRADE_OK : GRADE_WARN, "binding",
                   compare, "%s", description);
    }
    return failed;
}

static void check_sinks(const json_t *status)
{
    const json_t *warning = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(status, "warnings"), index, warning)
        report(GRADE_WARN, "output", "make the folder, or room in it; the daemon keeps trying",
               "%s", json_string_value(warning));
}

static bool check_daemon(void)
{
    json_auto_t *status = NULL;
    struct ef_error error;
    int result = ef_daemon_ask(EF_VERB_STATUS, NULL, NULL, &status, &error);

    if (result < 0) {
        report(GRADE_FAIL, "daemon", "as root: `systemctl start envfence`, or `envfence daemon`",
               "%s", result == -ECONNREFUSED ? "not running" : error.text);
        return report(GRADE_FAIL, "canary", "start the daemon, which tries one", "%s",
                      ef_query_is_live()
                          ? "unknown; the guard is in the kernel, and existing fences hold"
                          : "none was tried, and no guard is loaded");
    }
    report(GRADE_OK, "daemon", "", "PID %lld, back end %s", ef_json_number(status, "daemon_pid"),
           ef_json_string(status, "backend"));
    /* Warn only under the LSM. Without it skips are normal, and other programs cover for them. */
    if (ef_json_number(status, "skipped") > 0 &&
        strcmp(ef_json_string(status, "backend"), ef_backend_name(EF_BACKEND_LSM)) == 0)
        report(GRADE_WARN, "skipped", "install your distribution's update of the kernel",
               "the kernel has skipped %lld checks", ef_json_number(status, "skipped"));
    check_sinks(status);

    bool failed = check_bindings(status);

    if (!ef_query_is_live())
        return report(GRADE_FAIL, "canary", "restart the daemon", "the guard does not answer");
    report(GRADE_OK, "canary", "",
           "the kernel refused the daemon's canary exec, and the guard answers now");
    return failed;
}

static void check_masks(void)
{
    static const char remedy[] =
        "install the package, or run `sudo make install`; either gives " EF_HELPER_NAME
        " CAP_SYS_ADMIN";
    struct ef_error error;
    EF_CLOSE int helper = ef_mounter_find_program(&error);

    if (helper < 0)
        report(GRADE_WARN, "masks", remedy, "%s, so masked files are hidden", error.text);
    else if (getuid() != 0 && prctl(PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL) == 1)
        report(GRADE_WARN, "masks", "start `envfence run` outside this fence, sandbox or unit",
               "no program can gain a capability here, so masked files are hidden");
    else
        report(GRADE_OK, "masks", "", EF_HELPER_NAME " can mount copies with stand-ins");
}

static void check_perf(void)
{
    EF_FREE char *level = NULL;

    if (ef_file_read(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", 64, &level, NULL) == 0 &&
        strtol(level, NULL, 10) < 1)
        report(GRADE_WARN, "perf", "sysctl kernel.perf_event_paranoid=2",
               "anybody may sample the stacks of a whole CPU, which no fence guards");
}

static void check_services(void)
{
    static const char remedy[] =
        "close it to agents with the preset `sealed`, which `envfence run AGENT` uses";
    EF_AUTO(ef_strings_clear) struct ef_strings sockets = ef_escape_sockets_in_reach();

    for (size_t i = 0; i < sockets.count; i++) {
        const struct ef_escape_socket *escape = ef_escape_socket_at(sockets.items[i]);
        EF_FREE char *shown = ef_escape_text(sockets.items[i]);

        report(GRADE_WARN, "services", remedy, "%s, at %s, %s", escape->name, shown,
               escape->danger);
    }
    if (sockets.count == 0)
        report(GRADE_OK, "services", "",
               "no socket of tmux, Docker, Podman, a user's systemd or an agent's daemon found");
}

static void check_agent(const char *command, bool is_enabled)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    EF_FREE char *enable = ef_format("`envfence enable %s`", command);

    ef_command_look_up(command, EF_SUBJECT_CALLER, &found);
    if (found.count == 0)
        return;

    EF_FREE char *first = ef_escape_text(found.items[0]);

    if (strstr(first, "/" EF_SHIMS_FOLDER "/"))
        report(GRADE_OK, "agent", "", "%s starts fenced", command);
    else if (is_enabled)
        report(GRADE_WARN, "agent",
               "open a new shell; if that does not help, move envfence's line to the end of your "
               "start-up file",
               "%s is enabled, but this PATH leads to %s first", command, first);
    else
        report(GRADE_WARN, "agent", enable, "%s, at %s, is not fenced", command, first);
}

static void check_agents(void)
{
    EF_AUTO(ef_strings_clear) struct ef_strings enabled = {0};

    ef_enabled_list(&enabled);
    for (size_t i = 0; i < enabled.count; i++)
        check_agent(enabled.items[i], true);
    for (const struct ef_agent *agent = ef_agents; agent->command; agent++) {
        if (!ef_strings_have(&enabled, agent->command))
            check_agent(agent->command, false);
    }
}

static int run_doctor(const struct ef_call *call)
{
    static bool (*const checks[])(void) = {check_kernel,   check_btf,     check_lsm,
                                           check_lockdown, check_cgroups, check_daemon};
    bool failed = false;

    if (ef_call_has(call, "fix"))
        return ef_doctor_fix(ef_call_has(call, "yes"));
    if (ef_call_has(call, "yes"))
        return ef_call_reject(call, "--yes goes with --fix");
    for (size_t i = 0; i < EF_COUNT(checks); i++)
        failed |= checks[i]();
    check_masks();
    check_perf();
    check_services();
    check_agents();
    return failed ? EF_EXIT_FAILED : EF_EXIT_OK;
}

static const struct ef_option options[] = {
    {.name = "fix", .help = "Switch the bpf LSM on for the next boot, after asking (root)"},
    {.name = "yes", .help = "With --fix: do not ask"},
    {0},
};

const struct ef_command ef_command_doctor = {
    .name = "doctor",
    .usage = "[--fix [--yes]]",
    .summary = "Say what this host can enforce, and how to mend what it cannot",
    .description = "Also lists your agents, with whether each starts fenced, and the sockets "
                   "within your reach whose services would run a command "
                   "outside the fence; it never connects to them. Exits with 1 if a check fails.",
    .options = options,
    .run = run_doctor,
};
