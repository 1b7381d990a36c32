#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("envfence: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *ef_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *ef_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *ef_copy(const void *bytes, size_t size)
{
    char *copy = checked(malloc(size + 1));

    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *ef_strdup(const char *text)
{
    return ef_copy(text, strlen(text));
}

char *ef_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void ef_free_pointer(void *address_of_pointer)
{
    free(*(void **)address_of_pointer);
}

FILE *ef_open_memstream(char **text, size_t *size)
{
    return checked(open_memstream(text, size));
}
