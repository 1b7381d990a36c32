/* Starts one of the user's shells as a new terminal would, to learn what its start-up files do. */
#pragma once

#include <stdbool.h>

enum ef_shell_answer {
    EF_SHELL_FENCED,   /* the name led to its shim */
    EF_SHELL_UNFENCED, /* it led elsewhere */
    EF_SHELL_SILENT,   /* the shell ended, hung or became another program before it got that far */
};

/* Returns the shell's path, or NULL if it is not installed. */
char *ef_new_shell_find(const char *shell);

/* `options` are the shell's, such as "-ic". `command` must need no quotes. */
enum ef_shell_answer ef_new_shell_try(const char *program, const char *options,
                                      const char *command);

/* Returns ZDOTDIR as zsh has it after reading .zshenv, or NULL if zsh did not tell. */
char *ef_new_shell_ask_zdotdir(void);
