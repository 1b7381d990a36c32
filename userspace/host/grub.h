/* Switching the bpf LSM on for the next boot, on hosts that start from GRUB. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* GRUB reads this folder in alphabetical order, so `zz-` overrides the other files. */
#define EF_GRUB_DROP_IN_FOLDER "/etc/default/grub.d"
#define EF_GRUB_DROP_IN EF_GRUB_DROP_IN_FOLDER "/zz-envfence.cfg"
#define EF_GRUB_MENU "/boot/grub/grub.cfg"

enum ef_grub_style {
    EF_GRUB_NONE,
    EF_GRUB_DEBIAN,    /* update-grub, which reads drop-ins */
    EF_GRUB_GRUBBY,    /* Fedora and its relatives keep the arguments in each boot entry */
    EF_GRUB_MKCONFIG,  /* /etc/default/grub and /boot/grub, as on Arch */
    EF_GRUB2_MKCONFIG, /* the same with /boot/grub2, as on openSUSE */
};

enum ef_grub_style ef_grub_style(void);

/* Returns the value for lsm= that keeps the active LSMs and adds bpf, or NULL if a name is odd. */
char *ef_lsm_list_with_bpf(const char *active);

/* Returns the value of the lsm= that counts in the first entry of a grub.cfg, or NULL. */
char *ef_grub_menu_lsms(const char *menu);

/* Returns the text of the drop-in. `overrides` says that the settings have an lsm= already. */
char *ef_grub_drop_in(const char *lsms, bool overrides);

int ef_grub_read_menu(char **menu, struct ef_error *error);

/*
 * Writes the drop-in and runs update-grub. Unless the menu then boots with `lsms`, it puts both
 * files back as they were, and fails.
 */
int ef_grub_install(const char *drop_in, const char *lsms, struct ef_error *error);
