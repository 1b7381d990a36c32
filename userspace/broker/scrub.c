#include "broker/scrub.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void ef_scrubber_clear(struct ef_scrubber *scrubber)
{
    ef_strings_clear(&scrubber->secrets);
    ef_strings_clear(&scrubber->replacements);
    free(scrubber->held);
}

static void add(struct ef_scrubber *scrubber, const char *secret, const char *replacement)
{
    if (!*secret || ef_strings_have(&scrubber->secrets, secret))
        return;
    ef_strings_add(&scrubber->secrets, secret);
    ef_strings_add(&scrubber->replacements, replacement);
}

static void add_spelled(struct ef_scrubber *scrubber, const char *secret, const char *replacement,
                        const char *escaped)
{
    EF_FREE char *spelled = ef_alloc(strlen(secret) + 1, 3);

    for (char *out = spelled; *secret; secret++) {
        if (!escaped && !isalnum((unsigned char)*secret) && !strchr("-_.~", *secret))
            out += sprintf(out, "%%%02X", (unsigned char)*secret);
        else
            out += sprintf(out, "%s%c", escaped && strchr(escaped, *secret) ? "\\" : "", *secret);
    }
    add(scrubber, spelled, replacement);
}

void ef_scrubber_add(struct ef_scrubber *scrubber, const char *secret, const char *replacement)
{
    add(scrubber, secret, replacement);
    add_spelled(scrubber, secret, replacement, NULL);
    add_spelled(scrubber, secret, replacement, "\"\\");
    add_spelled(scrubber, secret, replacement, "\"\\/");
}

void ef_scrubber_add_field(struct ef_scrubber *scrubber, const char *key)
{
    EF_FREE char *start = ef_format("\"%s\":", key);

    add(scrubber, start, "");
}

/* Returns the first place at which the text holds the secret, or ends with a start of it. */
static const char *find(const char *secret, const char *at, const char *end, bool is_last)
{
    size_t length = strlen(secret);
    const char *found = memmem(at, (size_t)(end - at), secret, length);

    if (found || is_last)
        return found ? found : end;
    for (at = (size_t)(end - at) < length ? at : end - length + 1; at < end; at++) {
        if (*at == *secret && memcmp(at, secret, (size_t)(end - at)) == 0)
            break;
    }
    return at;
}

static const char *drop_field(struct ef_scrubber *scrubber, const char *at, const char *end,
                              FILE *out)
{
    for (; scrubber->in_field > 0 && at < end; at++) {
        if (scrubber->in_field == 2 && *at != '"' && !isspace((unsigned char)*at)) {
            scrubber->in_field = 0;
            break;
        }
        if (*at == '"' || scrubber->in_field == 2)
            fputc(*at, out);
        if (*at == '"')
            scrubber->in_field--;
    }
    return at;
}

void ef_scrubber_feed(struct ef_scrubber *scrubber, const char *bytes, size_t size, bool is_last,
                      FILE *out)
{
    EF_FREE char *joined = EF_TAKE(scrubber->held);
    EF_FREE const char **places = ef_alloc(scrubber->secrets.count, sizeof(*places));

    if (joined) {
        joined = ef_resize(joined, scrubber->held_size + size, 1);
        memcpy(joined + scrubber->held_size, bytes, size);
        bytes = joined;
        size += scrubber->held_size;
    }
    for (const char *at = bytes, *end = bytes + size;
         (at = drop_field(scrubber, at, end, out)) < end;) {
        const char *first = end;
        size_t which = 0;

        for (size_t i = 0; i < scrubber->secrets.count; i++) {
            if (!places[i] || places[i] < at)
                places[i] = find(scrubber->secrets.items[i], at, end, is_last);
            if (places[i] < first) {
                first = places[i];
                which = i;
            }
        }
        fwrite(at, 1, (size_t)(first - at), out);
        if (first == end)
            return;

        const char *secret = scrubber->secrets.items[which];
        const char *replacement = scrubber->replacements.items[which];

        if (strlen(secret) > (size_t)(end - first)) {
            scrubber->held_size = (size_t)(end - first);
            scrubber->held = ef_copy(first, scrubber->held_size);
            return;
        }
        fputs(*replacement ? replacement : secret, out);
        scrubber->in_field = *replacement ? 0 : 2;
        at = first + strlen(secret);
    }
}
