/* From a refusal to the words of the `envfence allow` that mends it. */
#pragma once

#include "base/strings.h"
#include "event/event.h"

/* Appends the words, or none if nothing is to be allowed. For an exec they are of its first name.
 */
void ef_advice_for_event(const struct ef_event *event, struct ef_strings *words);

/* The same for one name of an exec. A granted one is never offered to another program. */
void ef_advice_for_name(const struct ef_event_name *name, struct ef_strings *words);

/* For a name in the "unapproved" of a run's notes. */
void ef_advice_for_unapproved(const char *name, struct ef_strings *words);

/* Returns the words as a shell takes them, or NULL if there are none. */
char *ef_advice_quote(char *const *words);
