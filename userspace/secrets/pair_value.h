/* Where a value starts and ends, once its name and its separator have been read. */
#pragma once

#include "secrets/pairs.h"

enum ef_value_syntax {
    EF_VALUE_LINE,    /* without quotes, it runs to the line's end or to a comment */
    EF_VALUE_YAML,    /* the same, or it is a block of the lines below */
    EF_VALUE_WORD,    /* it is a shell's word */
    EF_VALUE_INLINE,  /* it ends at a blank or at punctuation, as in a URL or a connection string */
    EF_VALUE_ELEMENT, /* it is the text of an XML element */
};

/*
 * Fills in the pair's value, which starts at `at`. `indent` is the column of its name. Reads hardly
 * more than `limit` bytes, and returns how far it has read.
 */
const char *ef_pair_value_read(const char *at, enum ef_value_syntax syntax, size_t indent,
                               size_t limit, struct ef_pair *pair);
