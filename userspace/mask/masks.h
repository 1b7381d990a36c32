/*
 * A run's masked files. The kernel closes each. This opens those that hold no secret, and has a
 * copy with stand-ins mounted over the others. So whatever fails here, a file stays closed.
 */
#pragma once

#include <jansson.h>
#include <sys/stat.h>

#include "mask/mounter.h"
#include "mask/survey.h"
#include "policy/image/image.h"
#include "secrets/stand_in.h"

/* Its index is its slot, both for the kernel's mark and for its copy. */
struct ef_masked_file {
    struct ef_place place; /* its `path` is NULL if the slot is free */
    bool is_busy;          /* it was being written, so it is still to be opened */
    bool is_covered;
    /* Of the real file and of the copy, when it was covered. */
    struct timespec changed;
    ino_t inode;
    unsigned long checksum;
    json_t *credentials; /* that its copy has stand-ins for; or NULL */
};

struct ef_masks {
    struct ef_survey survey;
    struct ef_image *image;
    enum ef_mode mode;
    uint64_t fence;
    struct ef_mounter mounter;
    struct ef_masked_file *files;
    size_t count;
    bool has_started;         /* tools are running, and may have written what is looked at */
    bool has_new_rules;       /* in `image`, which the kernel lacks */
    bool has_new_credentials; /* which the broker lacks */
    struct ef_set hidden;     /* the files that would have a copy, but for `trouble` */
    struct ef_error trouble;
    struct ef_stand_in_key key;
    bool has_key;
};

void ef_masks_clear(struct ef_masks *masks);

const struct ef_stand_in_key *ef_masks_key(struct ef_masks *masks);

/* Returns the text with stand-ins. A NUL follows it. */
char *ef_masks_copy(struct ef_masks *masks, const char *bytes, size_t size,
                    const struct ef_secrets *secrets, size_t *copy_size);

/* Brings what the fence gets of these files up to date. */
void ef_masks_examine(struct ef_masks *masks, const struct ef_places *places);

/*
 * Frees the slots of files that have gone, looks at the busy ones again, and sends the daemon any
 * new rules. Returns false if some of that has to be tried again later.
 */
bool ef_masks_settle(struct ef_masks *masks);

/* Compiles `image` anew, and has the daemon put it in the place of the fence's. */
int ef_masks_send_rules(struct ef_masks *masks, struct ef_error *error);

/* Removes the copies of the files that the rules no longer mask. */
void ef_masks_release(struct ef_masks *masks);

bool ef_masks_cover(const struct ef_masks *masks, const char *path);
