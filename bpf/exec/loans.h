/*
 * The names and paths that an exec gets through `lend`. Its caller may be any tool, so the exec
 * gets none if the caller could make the lend client run code of the caller's choice.
 */
#pragma once

#include "exec/context.h"

/* Sets `check->borrowed` from the program and the task. The environment is checked below. */
int ef_check_borrow(struct ef_exec_context *context, struct ef_fence_check *check);

/* Ends the loans of an exec whose environment has a loader's variable, such as LD_PRELOAD. */
int ef_exec_vet_block(struct ef_exec_context *context);
int ef_exec_vet_envp(struct ef_exec_context *context);
