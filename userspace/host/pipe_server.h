/*
 * Answers each reader of a FIFO from outside the fence. Unlike a socket, a FIFO can be read from
 * within an agent's own sandbox, and by `cat`.
 */
#pragma once

/* Makes one in this run's folder, which is hidden from tools. Returns its path, or NULL. */
char *ef_pipe_make(const char *name);

/* Starts a process that ends with this one, and calls `answer` with each reader's pipe. */
void ef_pipe_serve(const char *path, void (*answer)(int pipe, void *context), void *context);
