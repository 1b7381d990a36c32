/* Takes secrets out of a text that arrives in pieces of any size. */
#pragma once

#include "base/strings.h"

/* It starts zeroed. */
struct ef_scrubber {
    struct ef_strings secrets;
    struct ef_strings replacements; /* "" for the key of a JSON string whose value is dropped */
    char *held;                     /* the end of the text so far, which may start a secret */
    size_t held_size;
    int in_field; /* how many of the two quotes around such a value are still to come */
};

void ef_scrubber_clear(struct ef_scrubber *scrubber);

/* Also adds the secret as a URL and as JSON spell it. */
void ef_scrubber_add(struct ef_scrubber *scrubber, const char *secret, const char *replacement);

/* From now on, a string that JSON gives under this key is emptied. */
void ef_scrubber_add_field(struct ef_scrubber *scrubber, const char *key);

/* Writes what is certain to `out`. With `is_last` it holds nothing back. */
void ef_scrubber_feed(struct ef_scrubber *scrubber, const char *bytes, size_t size, bool is_last,
                      FILE *out);
