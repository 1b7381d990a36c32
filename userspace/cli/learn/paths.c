/* The lines of a learned policy for sockets and files. */
#include "advice/remedy.h"
#include "cli/learn/learn.h"
#include "policy/lint/escape_sockets.h"
#include "policy/match.h"

void ef_proposal_write_sockets(struct ef_proposal *proposal,
                               const struct ef_observations *observations, FILE *out)
{
    const char *socket = NULL;
    const json_t *unused = NULL;

    if (json_object_size(observations->sockets) > 0)
        fputs("\n# Sockets that were made outside, or are granted. Every tool gets whatever their "
              "servers hand out.\n",
              out);
    json_object_foreach (observations->sockets, socket, unused) {
        const struct ef_escape_socket *escape = ef_escape_socket_at(socket);
        EF_FREE char *line = ef_remedy_for_path(EF_KEYWORD_SHOW, socket);
        bool is_granted =
            ef_tables_match_path(proposal->start->tables, socket)->access == EF_PATH_GUARDED;

        if (escape)
            fprintf(out, "# %s  # WARNING: %s, which %s\n", line, escape->name, escape->danger);
        else if (is_granted)
            fprintf(out, "# %s  # WARNING: would undo its grant\n", line);
        else
            fprintf(out, "%s\n", line);
        proposal->warnings += escape || is_granted;
    }
}

void ef_proposal_write_files(struct ef_proposal *proposal,
                             const struct ef_observations *observations, FILE *out)
{
    const char *line = NULL;
    const json_t *unused = NULL;

    if (json_object_size(observations->files) > 0)
        fputs(
            "\n# Hidden or protected files that were used. A `show` gives one to every tool, and a "
            "`lend` to one program.\n",
            out);
    json_object_foreach (observations->files, line, unused) {
        fprintf(out, "# %s  # WARNING: may hold a secret, or run outside the fence\n", line);
        proposal->warnings++;
    }
}
