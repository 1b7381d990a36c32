/*
 * Without the LSM, the kernel may skip every program that could refuse a link or a rename, which
 * then takes effect. So the probe notes where the files were, and whoever delivers its refusal
 * removes the note. A note that stays closes those files, and all below them, to every fence with
 * rules for paths, under any other name.
 */
#pragma once

#include "lib/maps.h"

/* For a probe that has refused a call with these two dentries. */
int ef_misplaced_note(__u64 from, __u64 to);

/* Like ef_refusal_deliver. */
int ef_misplaced_deliver(void);

/* Whether the dentry, or a folder above it, got its name by a call that was to be refused. */
int ef_misplaced_covers(__u64 dentry);
