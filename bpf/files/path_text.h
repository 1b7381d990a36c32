/* What the tables say of one text of a file: see abi/paths.h. */
#pragma once

#include "abi/paths.h"
#include "lib/kernel.h"

#define EF_PATH_TEXT_PARTS 64 /* of a path, from the top, that a rule can look at */
#define EF_PATH_TEXT_PIECE 32
#define EF_DEPTH_MAX 4096 /* a file that lies deeper cannot be judged */

enum ef_path_text_form {
    EF_FORM_DEVICE,
    EF_FORM_PATH,
    EF_FORM_NAME,
};

enum ef_path_text_question {
    EF_ASK_PROTECTION = 1 << 0,
    EF_ASK_FOLDED = 1 << 1,
};

/*
 * No text is ever written out. The way up is noted, and on the way down each name is fed to the
 * matcher, which for most files has its verdict after a few bytes. So a path may have any length.
 */
struct ef_path_text_walk {
    __u64 policy_ref;
    __u64 question; /* enum ef_path_text_question */
    __u64 dentry;
    __u64 mount;  /* its struct mount while a walk crosses mounts; else 0 */
    __u64 depth;  /* of the file */
    __u64 left;   /* pieces of the text that are still to be fed: the names, and the ending */
    __u64 offset; /* within the next name */
    __u64 ending;
    __u64 at_top;
    __u64 position;
    __u64 length; /* of `piece` */
    __u8 piece[EF_PATH_TEXT_PIECE + 8];
    __u64 parts[EF_PATH_TEXT_PARTS]; /* dentries. It wraps round, and so ends up with the topmost */
    struct ef_path_verdict verdict;
};

/*
 * Starts a walk. `mount` is a struct mount, for EF_FORM_PATH. Returns false if the file lies in
 * no known folder, too deep, or not below that mount's root.
 */
int ef_path_text_find(struct ef_path_text_walk *walk, __u64 dentry, __u64 mount, __u32 form);

/*
 * Feeds the text and then `ending`, and leaves the matcher's `position`. Returns whether that is a
 * verdict, which is then in `verdict`. After a NUL it always is, unless the text cannot be read.
 */
int ef_path_text_match(struct ef_path_text_walk *walk, __u32 ending);
