/*
 * Random rules for paths, evaluated plainly with fnmatch and no code of the product's. A header
 * only, since the program that runs in guests is built from one file.
 */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODEL_PATH_MAX 96

/* A policy has one line of each sort. Those from SHOW_NAME on have a bare name. */
enum path_line {
    SHOW_PATH,
    HIDE_PATH,
    GRANT_PATH,
    LEND_PATH,
    PROTECT_PATH,
    READ_ONLY_PATH,
    SHOW_NAME,
    HIDE_NAME,
    PROTECT_NAME,
    PATH_LINES
};

struct path_rules {
    char words[PATH_LINES][MODEL_PATH_MAX];
    bool seals;
};

/* Appends up to `most` parts of one or two bytes. */
static inline void roll_path(char *path, const char *bytes, int most, unsigned *seed)
{
    for (int parts = 1 + rand_r(seed) % most; parts > 0; parts--) {
        *path++ = '/';
        for (int length = 1 + rand_r(seed) % 2; length > 0; length--, path++) {
            *path = bytes[(size_t)rand_r(seed) % strlen(bytes)];
            if (*path == '*' && path[-1] == '*')
                *path = 'a';
        }
    }
    *path = '\0';
}

static inline void start_name_with_dot(char *path)
{
    char *name = strrchr(path, '/') + 1;

    memmove(name + 1, name, strlen(name) + 1);
    *name = '.';
}

/* Paths lie below `top`. A bare name starts with a dot and a letter, as no file of the system does.
 */
static inline struct path_rules roll_path_rules(const char *top, unsigned *seed)
{
    struct path_rules rules = {.seals = rand_r(seed) % 2};

    for (int line = 0; line < PATH_LINES; line++) {
        char *word = rules.words[line];

        roll_path(line < SHOW_NAME ? stpcpy(word, top) : word, "ab*?", line < SHOW_NAME ? 3 : 1,
                  seed);
        if (line >= SHOW_NAME)
            *word = '.';
    }
    return rules;
}

static inline void write_path_rules(FILE *file, const struct path_rules *rules)
{
    static const char *const forms[PATH_LINES][2] = {
        {"show", ""},    {"hide", ""},          {"grant", ""}, {"lend", "to /no/client"},
        {"protect", ""}, {"show", "read-only"}, {"show", ""},  {"hide", ""},
        {"protect", ""},
    };

    fputs(rules->seals ? "seal\n" : "\n", file);
    for (int line = 0; line < PATH_LINES; line++)
        fprintf(file, "%s %s %s\n", forms[line][0], rules->words[line], forms[line][1]);
}

/* Returns how many parts the rule has if it covers the path, and else 0. */
static inline int depth_over(const struct path_rules *rules, enum path_line line, const char *path)
{
    int depth = 0;

    for (const char *at = rules->words[line]; *at; at++)
        depth += *at == '/';
    return fnmatch(rules->words[line], path, FNM_PATHNAME | FNM_LEADING_DIR) == 0 ? depth : 0;
}

static inline bool has_name(const struct path_rules *rules, enum path_line line, const char *path)
{
    return fnmatch(rules->words[line], basename(path), 0) == 0;
}

static inline const char *model_open_to(const struct path_rules *rules, const char *path,
                                        bool is_socket)
{
    int hidden = depth_over(rules, HIDE_PATH, path);
    int granted = depth_over(rules, GRANT_PATH, path);
    int lent = depth_over(rules, LEND_PATH, path);

    if (depth_over(rules, SHOW_PATH, path) || depth_over(rules, READ_ONLY_PATH, path) ||
        (!is_socket && has_name(rules, SHOW_NAME, path)))
        return "every tool";
    if (granted && granted >= hidden)
        return lent && lent >= hidden ? "its holders, /no/client" : "its holders";
    if (lent && lent >= hidden)
        return "/no/client";
    if (hidden || (is_socket ? rules->seals : has_name(rules, HIDE_NAME, path)))
        return "nobody";
    return "every tool";
}

static inline bool model_protects(const struct path_rules *rules, const char *path)
{
    return !depth_over(rules, SHOW_PATH, path) && !has_name(rules, SHOW_NAME, path) &&
           (depth_over(rules, PROTECT_PATH, path) || depth_over(rules, READ_ONLY_PATH, path) ||
            has_name(rules, PROTECT_NAME, path));
}
