/*
 * Ownership. A variable marked with one of the cleanup attributes owns what it holds until its
 * scope ends or EF_TAKE moves it out. Running out of memory ends the process: every input has a
 * size limit, and the fences do not depend on any process staying alive.
 */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define EF_AUTO(release) __attribute__((cleanup(release)))
#define EF_FREE EF_AUTO(ef_free_pointer)
#define EF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define EF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define EF_TAKE(pointer)                                                                           \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

/* Lengthens a heap array by one zeroed element, and yields a pointer to that. */
#define EF_APPEND(array, count)                                                                    \
    ((array) = ef_grow((array), (count), sizeof(__typeof__(*(array)))), &(array)[(count)++])

/* Returns zeroed memory. */
void *ef_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *ef_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* Returns a copy with a NUL after it. */
void *ef_copy(const void *bytes, size_t size) __attribute__((returns_nonnull, malloc));
char *ef_strdup(const char *text) __attribute__((returns_nonnull, malloc));
char *ef_format(const char *format, ...) EF_PRINTF(1) __attribute__((returns_nonnull, malloc));

FILE *ef_open_memstream(char **text, size_t *size) __attribute__((returns_nonnull));
void ef_free_pointer(void *address_of_pointer);

/*
 * For EF_APPEND, and only for arrays that nothing else has sized. No capacity is stored: it is
 * always the count, rounded up to a power of two.
 */
static inline void *ef_grow(void *array, size_t count, size_t size)
{
    if (!array || (count & (count - 1)) == 0)
        array = ef_resize(array, count * 2, size);
    memset((char *)array + count * size, 0, size);
    return array;
}
