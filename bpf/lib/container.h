/* What is special in the fence of a container, whose first program an OCI runtime starts. */
#pragma once

#include "lib/process.h"

/*
 * Called when the current process, whose record is `parent`, has forked the task at `address`. If
 * it is an init such as tini, whose one child is the real entry point, the child inherits its
 * `kept` grants and its role.
 */
int ef_container_follow_init(const struct ef_process *parent, __u64 address);

/* Whether the current task still belongs to the runtime, and so sees the host's files. */
int ef_container_sees_runtime(const struct ef_fence_view *view);

/* Whether the current task is joining another's namespaces, as crun does for `exec`. */
int ef_container_is_joining(void);
