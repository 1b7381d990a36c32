/* The words of a script for sh, bash, zsh or fish, as the patterns of paths that they may mean. */
#pragma once

#include "policy/resolve/variables.h"

/* Stands for what cannot be known without running the script, such as a command's output. */
#define EF_SHELL_UNKNOWN '\001'

struct ef_shell_text {
    const char *at;
    const char *folder; /* the pattern of the script's own */
    const struct ef_variables *variables;
};

/* Reads the word at `text->at`, and adds each thing that it may expand to. */
void ef_shell_word_read(struct ef_shell_text *text, struct ef_set *patterns);
