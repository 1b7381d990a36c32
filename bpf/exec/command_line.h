/* Grants that name a whole command line: see EF_ARGUMENT_MARK in abi/tables.h. */
#pragma once

#include "exec/context.h"

/*
 * For the second exec hook, once the strings have been found. If the command of `run` is starting
 * such a line, this entitles the exec and all that descends from it, and ends its role as the
 * command. It returns whether it did.
 */
int ef_exec_entitle_command_line(struct ef_exec_context *context, __u64 bprm);

/* Writes that into the record. An exec of envfence is not judged, and would leave the old one. */
int ef_exec_keep_command_line(const struct ef_exec *exec, struct ef_process *process);
