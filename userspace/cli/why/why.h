/* The parts of `why`: commands/why.c picks the events, and these explain one. */
#pragma once

#include "event/event.h"
#include "policy/image/image.h"

/* An event names a rule only by its location. The text of the rule is looked up here. */
struct ef_policy_lookup {
    struct ef_image given; /* of --policy; may be empty */
    struct ef_image named; /* the preset or installed policy that was looked at last */
    char *name;
    const char *command; /* of the run, if `envfence edit` of it opens its policy; else NULL */
    const json_t *notes; /* of the run, if `envfence allow` can add to its policy; else NULL */
    const char *only;    /* the one name that was asked about, or NULL */
};

void ef_policy_lookup_clear(struct ef_policy_lookup *lookup);

/*
 * Takes the policy of a run's summary for the given one, unless there is one. `run` may be NULL.
 */
void ef_policy_lookup_open_run(struct ef_policy_lookup *lookup, const json_t *run);
/* Whether the given policy has this line by now. */
bool ef_policy_lookup_has(const struct ef_policy_lookup *lookup, const char *line);
/* Loads the preset or installed policy that an event's `location` names, if it does. */
void ef_policy_lookup_open_named(struct ef_policy_lookup *lookup, const char *location);

/* These take a run's summary, or NULL. */
void ef_why_print_run(const json_t *run);
/* What became of the names that matter, or of `only`. Returns false if that is none of them. */
bool ef_why_print_names_of(const json_t *run, const char *only);
/* The loan that would bring a granted name to its program, if there is one. */
void ef_why_print_loan(const json_t *run, const char *name);
void ef_why_print_setuid(const json_t *setuid);

/* Returns, say, "3 minutes ago". */
char *ef_why_age(time_t moment);
/* Prints the line to add, or says that the policy has it by now. Returns whether it is new. */
bool ef_why_print_addition(const struct ef_policy_lookup *lookup, const char *line);

/* `is_recent` says that the event's process ids are of this host and boot. */
void ef_why_print(const struct ef_event *event, struct ef_policy_lookup *lookup, bool is_recent);

/* What was advised about one exec's names. */
struct ef_advice {
    size_t changes;
    size_t refusals; /* names that got no line */
    bool guessed;    /* a rule's text was not at hand */
};

void ef_why_print_name(const struct ef_event *event, const struct ef_event_name *item,
                       struct ef_policy_lookup *lookup, struct ef_advice *advice);

/* Whether a line of the policy would outrank any that is added for this name. */
bool ef_why_needs_removal(const struct ef_event_name *item, struct ef_policy_lookup *lookup);

/* Says what is behind a socket, and how to open it. Returns whether it suggested a line. */
bool ef_why_print_socket(const struct ef_event *event, const struct ef_policy_lookup *lookup);

/* The same for a file. */
bool ef_why_print_file(const struct ef_event *event, struct ef_policy_lookup *lookup);

/* Returns the programs of the `lend` line at `location`, escaped; empty if there is none. */
char *ef_policy_lookup_clients(struct ef_policy_lookup *lookup, const char *location);
/* Says what can keep the lend clients in `clients` from getting a loan. */
void ef_why_print_clients(const char *clients);

/* Prints a label and a text, which is broken at blanks to fit a terminal. */
void ef_why_print_note(const char *label, const char *text);

/* In allow.c, for a run that has notes. The advice is then a command, and no line. */
void ef_why_advise(const struct ef_event *event, struct ef_policy_lookup *lookup);
/* What became of the run's variables, or of `only`. Returns false if that is none of them. */
bool ef_why_advise_on_names(const json_t *run, const char *only);
/* Lists the latest of these that differ from each other, and from the one that was explained. */
void ef_why_list_others(struct ef_event *const *events, size_t count,
                        const struct ef_event *explained);

/* In path.c. */
const char *ef_why_explain_file(const struct ef_event *event);
