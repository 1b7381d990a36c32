#include "event/kinds.h"

#include <string.h>

#include "base/memory.h"
#include "base/strings.h"

static const char own_file_explanation[] =
    "A holder or an outsider may not open its own `environ` or `mem` in /proc,\n"
    "which would hand its secrets to whatever reads files for it; nor may any\n"
    "process be sent a descriptor of one. No policy line permits it. getenv still\n"
    "works, and so does that file in a child that holds no granted name.";

/* In the order of enum ef_kind. There are no designators, so that a missing row cannot compile. */
static const struct ef_kind_info kernel_kinds[] = {
    {
        .name = "exec",
        .fields = EF_FIELD_NAMES,
        .line = "exec{ of program}",
        .headline = "exec of {program}",
    },
    {
        .name = "environ",
        .fields = EF_FIELD_TARGET_PID,
        .line = "access to the environ of {target}",
        .headline = "access to the environment of {target}",
        .explanation =
            "No process in a fence may read another's environment, as `ps e` does through\n"
            "/proc/PID/environ. No policy line permits it: look from outside the fence,\n"
            "where `envfence check POLICY --pid PID` lists the names.",
        .own_explanation = own_file_explanation,
        .attempt = "opened a process's environment in /proc",
    },
    {
        .name = "memory",
        .fields = EF_FIELD_TARGET_PID,
        .line = "access to the memory of {target}",
        .headline = "access to the memory of {target}",
        .explanation =
            "A process in a fence may trace, or read the memory of, only an insider that\n"
            "holds no granted name. No policy line permits more: start the target inside\n"
            "the fence and without grants, or debug it from outside.",
        .own_explanation = own_file_explanation,
        .attempt = "reached into a process's memory",
    },
    {
        .name = "cgroup",
        .line = "move to another cgroup",
        .headline = "moving a process to a cgroup outside the fence",
        .explanation = "A process that left the fence would no longer be checked. No policy line\n"
                       "permits it: use a cgroup inside the fence, or start the program outside.",
        .attempt = "opened a cgroup outside the fence for a move",
    },
    {
        .name = "socket",
        .fields = EF_FIELD_PATH | EF_FIELD_RULE,
        .line = "connection to {socket}",
        .headline = "connection to {socket}",
        .explanation = "A sealed fence reaches only the sockets that were made inside it, or are\n"
                       "shown. In any fence, a granted or lent socket is its holders' alone.",
        .attempt = "connected to {socket}",
    },
    {
        .name = "signal",
        .fields = EF_FIELD_TARGET_PID | EF_FIELD_SIGNAL,
        .line = "signal {signal} to {target}",
        .headline = "signal {signal} to {target}",
        .explanation =
            "In a sealed fence, a holder or a process outside can only be asked to stop, go\n"
            "on or end: SIGTERM, SIGKILL, SIGINT, SIGHUP and those of job control. Others\n"
            "could dump its memory or open its debugger. No policy line permits them: start\n"
            "the target inside the fence, or send the signal from outside.",
        .attempt = "sent signal {signal} to a holder or a process outside",
    },
    {
        .name = "limit",
        .fields = EF_FIELD_TARGET_PID,
        .line = "change to the limits of {target}",
        .headline = "change to the limits of {target}",
        .explanation =
            "With other limits, a holder or a process outside could be made to dump its\n"
            "memory. No policy line permits that in a sealed fence: do it from outside.",
        .attempt = "changed the limits of a holder or a process outside",
    },
    {
        .name = "terminal",
        .line = "typing into a terminal",
        .headline = "typing into a terminal",
        .explanation = "The shell outside would run what was typed, once the fence had gone. No\n"
                       "policy line permits that in a sealed fence.",
        .attempt = "typed into a terminal",
    },
    {
        .name = "file",
        .fields = EF_FIELD_PATH | EF_FIELD_RULE | EF_FIELD_OPERATION,
        .line = "{operation} {file}",
        .headline = "{operation} {file}",
        .attempt = "reached for {file}",
    },
    {
        .name = "arguments",
        .fields = EF_FIELD_TARGET_PID,
        .line = "access to the arguments of {target}",
        .headline = "access to the arguments of {target}",
        .explanation =
            "Arguments often hold a token. In a sealed fence, those of a holder or a process\n"
            "outside cannot be read, so `ps` shows only its name and `pgrep -f` matches only\n"
            "that. No policy line permits more: look from outside the fence.",
        .attempt = "read the arguments of a holder or a process outside",
    },
    {
        .name = "core",
        .line = "core dump",
        .headline = "a core dump of {program}",
        .explanation =
            "The process crashed, or got SIGQUIT. It was a holder or an outsider, so its core\n"
            "would have held secrets, and none was written. No policy line permits one: to\n"
            "debug the crash, run the program outside the fence, or without its grants.",
        .attempt = "crashed as a holder, and so left no core",
    },
    {
        .name = "send",
        .fields = EF_FIELD_PATH,
        .line = "at the broker: {path}",
        .headline = "a request to the broker",
        .explanation = "Tools hold stand-ins, and the broker uses a real secret only where the "
                       "policy's `send` lines allow it.",
        .attempt = "was refused by the broker",
    },
};

_Static_assert(EF_COUNT(kernel_kinds) == EF_KIND_COUNT, "each enum ef_kind needs a row");

const struct ef_kind_info ef_kind_lost = {
    .name = "lost",
    .category = EF_CATEGORY_LOSS,
    .fields = EF_FIELD_COUNT,
    .line = "lost {count} event{s}",
    .total = "events were lost",
};

const struct ef_kind_info ef_kind_skipped = {
    .name = "skipped",
    .category = EF_CATEGORY_NOTICE,
    .fields = EF_FIELD_COUNT,
    .line = "the kernel skipped {count} check{s}, which may have let something through",
    .total = "checks were skipped by the kernel",
};

static const struct ef_kind_info *const daemon_kinds[] = {&ef_kind_lost, &ef_kind_skipped};

#define ROW_COUNT (EF_COUNT(kernel_kinds) + EF_COUNT(daemon_kinds))

static const struct ef_kind_info *row_at(size_t index)
{
    return index < EF_KIND_COUNT ? &kernel_kinds[index] : daemon_kinds[index - EF_KIND_COUNT];
}

const struct ef_kind_info *ef_kind_info(enum ef_kind kind)
{
    return &kernel_kinds[kind];
}

const char *ef_kind_name(enum ef_kind kind)
{
    return kernel_kinds[kind].name;
}

const struct ef_kind_info *ef_kind_find(const char *name)
{
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (strcmp(row_at(i)->name, name) == 0)
            return row_at(i);
    }
    return NULL;
}

const char *ef_kind_names(void)
{
    static char *joined;
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    if (joined)
        return joined;
    for (size_t i = 0; i < ROW_COUNT; i++)
        ef_strings_add(&names, row_at(i)->name);
    joined = ef_strings_join(&names, " ");
    return joined;
}
