/* The pattern by which the kernel knows a command line: see EF_ARGUMENT_MARK in abi/tables.h. */
#pragma once

#include "base/strings.h"

/*
 * `path` is what the agent passes to execve, and `arguments` are patterns for the words after the
 * first. Returns NULL if the kernel would not read that much.
 */
char *ef_command_line_pattern(const char *path, const struct ef_strings *arguments);
