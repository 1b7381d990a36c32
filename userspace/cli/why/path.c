/* One refused file or socket: why, and the lines that would open it, and to whom. */
#include <stdio.h>
#include <string.h>

#include "advice/remedy.h"
#include "base/escape.h"
#include "cli/why/why.h"
#include "policy/lint/escape_sockets.h"
#include "policy/resolve/programs.h"

static void print_loan(const struct ef_event *event, const char *path, const char *clients)
{
    EF_FREE char *program = ef_unescape(event->program);
    EF_FREE char *line = program ? ef_remedy_lend(path, program) : NULL;

    if (line && !ef_program_is_general(program) && !strstr(clients, basename(event->program)))
        printf("  or:      %s    # for this program alone\n", line);
}

const char *ef_why_explain_file(const struct ef_event *event)
{
    if (event->operation == EF_FILE_SUBVOLUME)
        return "In a snapshot every hidden file would have another path, and deleting a subvolume\n"
               "would destroy them. So a fence with rules for paths can neither make nor delete\n"
               "one. Do that outside the fence.";
    switch (event->cause) {
    case EF_CAUSE_PROTECTED:
        return "This path is protected, usually because what stands there runs outside the fence.\n"
               "The fence can read it, and cannot write, create, delete or rename it. Make the\n"
               "change outside the fence.";
    case EF_CAUSE_FROM_TOOLS:
        return "This path is protected from tools, as an agent's settings and its own code are.\n"
               "The agent itself can change it, and the programs that it starts cannot. If this\n"
               "was an update, or a switch to a branch that changes the file, run it outside the\n"
               "fence.";
    case EF_CAUSE_LEND_CLIENT:
        return "Something is lent to this program, so no line lets it be replaced from inside. Do\n"
               "that outside the fence.";
    case EF_CAUSE_ABOVE:
        return "A hidden or protected path leads through here. So the fence cannot move a folder\n"
               "here or away, make or remove a link here, or take its owner's access. Do that\n"
               "outside the fence.";
    case EF_CAUSE_MASKED:
        return "This file is masked. Tools read a copy with stand-ins, and cannot write, delete "
               "or\n"
               "rename the real one. There is no copy of a file that is secret as a whole, such "
               "as\n"
               "a key, of the agent's own settings, or of one that `run` has not looked at: in\n"
               "another project, in a tag or a nested run, or for a moment after you changed it.\n"
               "`envfence check POLICY --path FILE` tells what a tool gets.";
    case EF_CAUSE_UNJUDGED:
        return "The fence could not tell which rule holds for this file, so no line can open it.\n"
               "That happens inside more than four fences, and for a file that NFS has renamed\n"
               "to .nfsXXXX.";
    default:
        return event->operation == EF_FILE_DELETE
                   ? "A file that is hidden, granted or lent may be the only copy of a secret, so "
                     "a\n"
                     "tool cannot delete it unless the fence made it. If it is to go, delete it\n"
                     "outside the fence."
                   : "A file that is hidden, granted or lent cannot be opened, overwritten or "
                     "given\n"
                     "another name, but by those that it is granted or lent to.";
    }
}

bool ef_why_print_file(const struct ef_event *event, struct ef_policy_lookup *lookup)
{
    EF_FREE char *path = ef_unescape(event->path);
    EF_FREE char *show = path ? ef_remedy_for_path(EF_KEYWORD_SHOW, path) : NULL;
    EF_FREE char *clients = ef_policy_lookup_clients(lookup, event->rule);
    bool is_protected = event->cause == EF_CAUSE_PROTECTED || event->cause == EF_CAUSE_FROM_TOOLS;

    puts(ef_why_explain_file(event));
    if (event->cause > EF_CAUSE_HIDDEN && event->cause != EF_CAUSE_MASKED && !is_protected)
        return false;
    putchar('\n');
    if (!show || !*event->rule) {
        ef_why_print_note("note:", "no line can open this: the file could not be judged, or its "
                                   "path cannot be written down.");
        return false;
    }
    if (!ef_why_print_addition(lookup, show))
        return true;
    if (is_protected) {
        ef_why_print_note("warning:",
                          "with that line, every tool can read and change this path, and "
                          "so may get a secret later, or run code outside the fence.");
    } else {
        ef_why_print_note("warning:",
                          "with that line, every tool can read this file, and any secret in it.");
        if (event->operation != EF_FILE_DELETE)
            print_loan(event, path, clients);
        if (*clients && event->operation != EF_FILE_DELETE)
            ef_why_print_clients(clients);
    }
    putchar('\n');
    return true;
}

bool ef_why_print_socket(const struct ef_event *event, const struct ef_policy_lookup *lookup)
{
    EF_FREE char *socket = ef_unescape(event->path);
    EF_FREE char *show = socket ? ef_remedy_for_path(EF_KEYWORD_SHOW, socket) : NULL;

    putchar('\n');
    if (!show) {
        ef_why_print_note("note:",
                          "no line can name this socket. Start its server inside the fence.");
        return false;
    }

    const struct ef_escape_socket *escape = ef_escape_socket_at(socket);
    EF_FREE char *grant = ef_remedy_for_path(EF_KEYWORD_GRANT, socket);
    EF_FREE char *warning =
        escape
            ? ef_format("this is %s, which %s. With that line, every tool could have it fetch any "
                        "secret.",
                        escape->name, escape->danger)
            : ef_strdup(
                  "envfence does not know this server. With that line, every tool gets whatever it "
                  "hands out, and any secret if it runs commands.");

    if (!ef_why_print_addition(lookup, show))
        return true;
    ef_why_print_note("warning:", warning);
    /* Suggest a grant only to a holder: any other process could not get it. */
    if (grant && event->caller == EF_CALLER_HOLDER)
        printf("  or:      %s    # for the command of `run`, and not for its tools\n", grant);
    ef_why_print_note("note:", "a server that is started inside the fence needs no line.");
    putchar('\n');
    return true;
}
