#include "policy/syntax/diagnostics.h"

#include <stdarg.h>
#include <string.h>

#include "base/colour.h"
#include "base/escape.h"
#include "base/text.h"

#define PRINTED_MAX 50 /* the most errors to print, and the most warnings */
#define CONTEXT_BYTES 80U

static size_t column_of(const struct ef_location *location)
{
    size_t column = 1;
    uint32_t point;

    for (size_t at = 0; at < location->offset; column++)
        at += ef_text_character(location->text + at, &point);
    return column;
}

/* Returns the columns that it took. */
static int print_character(FILE *stream, const char *text, size_t length, uint32_t point)
{
    if (point == '\t')
        return fprintf(stream, " ");
    if (point == EF_NOT_UTF8)
        return fprintf(stream, "<%02X>", (unsigned char)*text);
    if (!ef_text_is_printable(text, length))
        return fprintf(stream, "<U+%04X>", point);
    fwrite(text, 1, length, stream);
    return 1;
}

static void print_excerpt(FILE *stream, const struct ef_location *location)
{
    size_t target = location->offset < location->visible ? location->offset : location->visible;
    size_t end =
        target + CONTEXT_BYTES < location->visible ? target + CONTEXT_BYTES : location->visible;
    int before = target > CONTEXT_BYTES ? 3 : 0;
    int under = 0;
    size_t at = 0;

    fprintf(stream, "%5u | %s", location->line, before ? "..." : "");
    while (at < end) {
        uint32_t point;
        size_t length = ef_text_character(location->text + at, &point);
        int width = at + CONTEXT_BYTES < target
                        ? 0
                        : print_character(stream, location->text + at, length, point);

        if (at < target)
            before += width;
        else if (at < location->offset + location->length)
            under += width;
        at += length;
    }
    if (*ef_text_skip_blanks(location->text + at))
        fputs(ef_text_blank(location->text + at) > 0 ? " ..." : "...", stream);
    fprintf(stream, "\n      | %*s%s^", before, "", ef_colour(stream, EF_COLOUR_GREEN));
    while (--under > 0)
        fputc('~', stream);
    fprintf(stream, "%s\n", ef_colour(stream, EF_COLOUR_RESET));
}

static void print_location(FILE *stream, const struct ef_location *location)
{
    EF_FREE char *path = ef_escape_text(location && location->path ? location->path : "envfence");

    fprintf(stream, "%s%s:", ef_colour(stream, EF_COLOUR_BOLD), path);
    if (location && location->line)
        fprintf(stream, "%u:", location->line);
    if (location && location->text)
        fprintf(stream, "%zu:", column_of(location));
}

__attribute__((format(printf, 5, 0))) static void print(FILE *stream,
                                                        const struct ef_location *location,
                                                        enum ef_colour colour, const char *severity,
                                                        const char *format, va_list arguments)
{
    print_location(stream, location);
    fprintf(stream, " %s%s:%s ", ef_colour(stream, colour), severity,
            ef_colour(stream, EF_COLOUR_RESET));
    vfprintf(stream, format, arguments);
    fputc('\n', stream);
    if (location && location->text && location->visible > 0)
        print_excerpt(stream, location);
}

void ef_diagnose_error(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                       const char *format, ...)
{
    va_list arguments;

    diagnostics->muted = ++diagnostics->errors > PRINTED_MAX;
    if (diagnostics->muted)
        return;
    va_start(arguments, format);
    print(diagnostics->stream, location, EF_COLOUR_RED, "error", format, arguments);
    va_end(arguments);
}

void ef_diagnose_warning(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                         const char *format, ...)
{
    va_list arguments;

    diagnostics->muted = !diagnostics->warn || ++diagnostics->warnings > PRINTED_MAX;
    if (diagnostics->muted)
        return;
    va_start(arguments, format);
    print(diagnostics->stream, location, EF_COLOUR_YELLOW, "warning", format, arguments);
    va_end(arguments);
}

void ef_diagnose_note(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                      const char *format, ...)
{
    va_list arguments;

    if (diagnostics->muted)
        return;
    va_start(arguments, format);
    print(diagnostics->stream, location, EF_COLOUR_CYAN, "note", format, arguments);
    va_end(arguments);
}

static void print_count(FILE *stream, size_t count, const char *what)
{
    if (count > PRINTED_MAX)
        fprintf(stream, "%zu %s, of which the first %d are shown.\n", count, what, PRINTED_MAX);
    else if (count > 1)
        fprintf(stream, "%zu %s.\n", count, what);
}

void ef_diagnostics_finish(const struct ef_diagnostics *diagnostics)
{
    print_count(diagnostics->stream, diagnostics->warnings, "warnings");
    print_count(diagnostics->stream, diagnostics->errors, "errors");
    if (diagnostics->werror && diagnostics->warnings > 0)
        fputs("With --werror, a warning is an error.\n", diagnostics->stream);
}
