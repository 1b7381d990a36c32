#include "base/date.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

/* Reads what may follow the minutes or seconds: a fraction, and a time zone. */
static bool parse_tail(const char *rest, struct tm *parts, struct timespec *moment)
{
    struct tm zone = {0};
    int day = parts->tm_mday;

    if (*rest == '.') {
        for (long weight = 100000000; isdigit((unsigned char)*++rest); weight /= 10)
            moment->tv_nsec += (*rest - '0') * weight;
    }

    const char *end = *rest ? strptime(rest, "%z", &zone) : rest;

    if (!end || *end)
        return false;
    parts->tm_isdst = -1;
    moment->tv_sec = *rest ? timegm(parts) - zone.tm_gmtoff : mktime(parts);
    return parts->tm_mday == day; /* February 30 would have become a day in March */
}

bool ef_date_parse(const char *text, struct timespec *moment)
{
    static const char *const forms[] = {"%FT%T", "%F %T", "%FT%R", "%F %R", "%F"};

    *moment = (struct timespec){0};
    for (size_t i = 0; i < EF_COUNT(forms) && strspn(text, "0123456789") == 4; i++) {
        struct tm parts = {0};
        const char *rest = strptime(text, forms[i], &parts);

        if (rest)
            return parse_tail(rest, &parts, moment);
    }
    return false;
}

int64_t ef_clock_nanoseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
