/*
 * The table of kinds. All that differs from one kind of event to the next is in its row, so a new
 * guard needs a value of enum ef_kind and a row in kinds.c, and nothing else here.
 */
#pragma once

#include <stdbool.h>

#include "abi/state.h"

enum ef_category {
    EF_CATEGORY_VIOLATION, /* a fence objected to what a process did */
    EF_CATEGORY_LOSS,      /* stands for `count` violations whose events are missing */
    EF_CATEGORY_NOTICE,    /* stands for no violation */
};

/* The fields that only some kinds have. */
enum ef_field {
    EF_FIELD_NAMES = 1 << 0, /* with `omitted` */
    EF_FIELD_TARGET_PID = 1 << 1,
    EF_FIELD_SIGNAL = 1 << 2,
    EF_FIELD_PATH = 1 << 3,
    EF_FIELD_RULE = 1 << 4,
    EF_FIELD_COUNT = 1 << 5,
    EF_FIELD_OPERATION = 1 << 6, /* with `cause` */
};

/* `line`, `headline`, `attempt` and `total` are templates for ef_event_phrase. */
struct ef_kind_info {
    const char *name;
    enum ef_category category;
    unsigned fields;
    const char *line; /* for `events` and the journal; in a violation it follows the action */
    /*
     * These texts are for violations. A kind that has names needs none of them, since `why` and
     * `learn` treat each of its names by itself.
     */
    const char *headline;        /* for `why` */
    const char *explanation;     /* for `why` */
    const char *own_explanation; /* if not NULL, replaces that when the target is the caller */
    const char *attempt;         /* for `learn`, after the caller's name */
    /* This text is for the events that are not violations. */
    const char *total; /* for the summary, after the count */
};

extern const struct ef_kind_info ef_kind_lost;
extern const struct ef_kind_info ef_kind_skipped;

const struct ef_kind_info *ef_kind_info(enum ef_kind kind);
const char *ef_kind_name(enum ef_kind kind);

/* Returns NULL if no kind has that name. */
const struct ef_kind_info *ef_kind_find(const char *name);

/* All the names, separated by spaces. */
const char *ef_kind_names(void);
