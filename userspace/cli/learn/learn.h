/* The parts of `learn`, which gathers observations from events and writes a proposal from them. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/strings.h"
#include "event/event.h"
#include "launch/launcher.h"

/* A name that the starting policy may object to. */
struct ef_observed_name {
    char *name;
    char *setter;        /* the first insider that passed it on, escaped; NULL if there was none */
    bool inherited;      /* it came from outside */
    bool refused_inside; /* an insider's value for it was refused */
    bool refused_outside;
};

struct ef_observations {
    struct ef_observed_name *names;
    size_t count;
    json_t *positions; /* each name's index in `names` */
    json_t *policies;  /* its keys are those that the events name */
    json_t *attempts;  /* its keys describe the violations that no line mends */
    json_t *sockets;   /* its keys are the names of those that a `show` would open */
    json_t *files;     /* its keys are the lines that would open each */
    uint64_t events;
    uint64_t lost;
    uint64_t omitted;
    uint64_t truncated;
    struct ef_strings gaps; /* why the proposal is not complete */
    struct ef_strings notes;
};

void ef_observations_clear(struct ef_observations *observations);
/* Returns what is known of the name, adding it if it is new. The next call may move it. */
struct ef_observed_name *ef_observations_of_name(struct ef_observations *observations,
                                                 const char *name);
/* An ef_event_visitor, whose context is the observations. */
int ef_observations_add(const struct ef_event *event, void *context);
/* Adds a line to `gaps` for the events and names that were lost or cut short. */
void ef_observations_close(struct ef_observations *observations);
/* Adds a formatted line to `gaps` or `notes`. */
void ef_observations_remark(struct ef_strings *remarks, const char *format, ...) EF_PRINTF(2);

/* Waits for the launcher's child, adding its fence's events as they come. Returns its status. */
int ef_observations_follow(struct ef_observations *observations,
                           const struct ef_launcher *launcher);

struct ef_proposal {
    const char *subject;               /* escaped: what was learned from */
    const struct ef_strings *policies; /* what to build on, as POLICY arguments */
    const struct ef_strings *includes; /* the same, as words of an `include` in the new file */
    const struct ef_image *start;      /* the same, compiled */
    bool extends;                      /* the user named these policies with -p */
    /* Filled in by ef_proposal_write. */
    size_t local;
    size_t inherited;
    size_t warnings;
};

/* Adds to the observations' gaps what it finds no line for. */
void ef_proposal_write(struct ef_proposal *proposal, struct ef_observations *observations,
                       FILE *out);

/* Judges a name with a value that no rule is likely to single out. */
struct ef_entry_verdict ef_learn_judge(const struct ef_image *image, const char *name,
                                       bool insider);
/* Loads policies and prints no diagnostics. `more` may be NULL, and so may `allows`. */
int ef_learn_load(const struct ef_strings *policies, const char *more,
                  const struct ef_strings *allows, struct ef_image *image);

/* The presets that fit the observations. */
struct ef_preset_choice {
    const char *included;  /* covers names that are set inside and lets nothing more in; or NULL */
    struct ef_image image; /* the starting policy with that one */
    struct ef_strings offers; /* commented lines for those that would let inherited names in */
};

void ef_preset_choice_find(struct ef_preset_choice *choice, const struct ef_proposal *proposal,
                           const struct ef_observations *observations);
void ef_preset_choice_clear(struct ef_preset_choice *choice);
