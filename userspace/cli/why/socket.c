/* One refused socket: what is behind it, and the line that would open it. */
#include <stdio.h>

#include "advice/remedy.h"
#include "base/escape.h"
#include "cli/why/why.h"
#include "policy/lint/escape_sockets.h"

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
    /* A grant helps only a process that can still be entitled. */
    if (grant && event->caller == EF_CALLER_HOLDER)
        printf("  or:      %s    # for the command of `run`, and not for its tools\n", grant);
    ef_why_print_note("note:", "a server that is started inside the fence needs no line.");
    putchar('\n');
    return true;
}
