/*
 * Finds names with values, in any format. It knows what separates the two and how values are
 * quoted, and nothing of a format's structure. So a pair in a comment, or within another pair's
 * value, is found too.
 */
#pragma once

#include "secrets/escapes.h"

#define EF_PAIR_NAME_MAX 128

struct ef_pair {
    const char *name;
    size_t name_length;
    const char *value; /* without its quotes */
    size_t length;
    enum ef_spelling spelling;
    bool may_be_prose; /* it stands in a comment or in the middle of a line, without quotes */
    bool is_loose;     /* the value is only the next word, in no syntax that is known here */
};

struct ef_pair_reader {
    bool is_shell; /* a blank ends a value without quotes */
    /* Is asked first, since most names do not matter, and their values need not be read. */
    bool (*wants)(const char *name, size_t length, void *context);
    /* Returns true if the value needs no search for further pairs. */
    bool (*take)(const struct ef_pair *pair, void *context);
    void *context;
};

void ef_pairs_read(const char *text, const struct ef_pair_reader *reader);
