#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/colour.h"
#include "cli/why/why.h"

#define TEXT_WIDTH 68

void ef_why_print_note(const char *label, const char *text)
{
    for (const char *rest = text; *rest; label = "") {
        size_t length = strcspn(rest, " ");

        while (rest[length] && length + 1 + strcspn(rest + length + 1, " ") <= TEXT_WIDTH)
            length += 1 + strcspn(rest + length + 1, " ");
        printf("  %s%-8s%s %.*s\n", ef_colour(stdout, EF_COLOUR_YELLOW), label,
               ef_colour(stdout, EF_COLOUR_RESET), (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
}

void ef_why_print_clients(const char *clients)
{
    EF_FREE char *text =
        ef_format("that rule is about a loan to %s. A program gets none under a tracer, in a user "
                  "namespace such as a sandbox's, or with a variable such as LD_PRELOAD or "
                  "NODE_OPTIONS; and it cannot be replaced from inside.",
                  clients);

    ef_why_print_note("note:", text);
}

bool ef_why_print_addition(const struct ef_policy_lookup *lookup, const char *line)
{
    bool is_new = !ef_policy_lookup_has(lookup, line);

    if (is_new)
        printf("  add:     %s%s%s\n", ef_colour(stdout, EF_COLOUR_GREEN), line,
               ef_colour(stdout, EF_COLOUR_RESET));
    else
        ef_why_print_note(
            "note:", "the policy has the line for this by now, but the fence was made without it.");
    return is_new;
}

char *ef_why_age(time_t moment)
{
    static const struct {
        const char *name;
        long long seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    long long age = time(NULL) - moment;

    for (size_t i = 0; i < EF_COUNT(units); i++) {
        if (age >= 2 * units[i].seconds)
            return ef_format("%lld %ss ago", age / units[i].seconds, units[i].name);
    }
    return ef_strdup(age < -60 ? "ahead of this host's clock" : "just now");
}
