/*
 * Nearly every open in a fence reads a file that no rule is about. This tells so without working
 * memory, and mostly from the device and the first byte of the name. It never refuses: whatever it
 * is not sure of is judged in full.
 */
#pragma once

#include "lib/fence_stack.h"

/* `file` is a struct file that is being opened only to be read. */
int ef_read_is_plain(__u64 file);
