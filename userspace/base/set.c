#include "base/set.h"

#include <string.h>

bool ef_set_add(struct ef_set *set, const char *text)
{
    bool is_new = ef_interner_add(&set->seen, text, strlen(text)) == set->list.count;

    if (is_new)
        ef_strings_add(&set->list, text);
    return is_new;
}

bool ef_set_has(const struct ef_set *set, const char *text)
{
    return ef_interner_has(&set->seen, text, strlen(text));
}

void ef_set_clear(struct ef_set *set)
{
    ef_strings_clear(&set->list);
    ef_interner_clear(&set->seen);
}
