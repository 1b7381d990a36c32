#include "cli/commands/doctor_fix.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/exit.h"
#include "base/file.h"
#include "cli/framework/command.h"
#include "host/grub.h"
#include "host/kernel.h"
#include "host/query.h"

#define UNDO "sudo rm " EF_GRUB_DROP_IN " && sudo update-grub"

/*
 * Looks in /proc/kallsyms for a hook's stub, which is there whether or not the LSM is active.
 * Returns false if that file is empty or cannot be read.
 */
static bool kernel_lacks_bpf_lsm(void)
{
    EF_FREE char *symbols = NULL;

    return ef_file_read(AT_FDCWD, "/proc/kallsyms", 256U << 20, &symbols, NULL) == 0 && *symbols &&
           !strstr(symbols, " bpf_lsm_file_open\n");
}

static void print_mkconfig_steps(const char *lsms, const char *grub)
{
    printf("In /etc/default/grub, put this in GRUB_CMDLINE_LINUX, in place of any other lsm=:\n\n"
           "    lsm=%s\n\nThen run this, and reboot:\n\n"
           "    sudo %s-mkconfig -o /boot/%s/grub.cfg\n\n"
           "To undo it, take the argument out and run that again.\n",
           lsms, grub, grub);
}

static void print_manual_steps(enum ef_grub_style style, const char *lsms)
{
    if (style == EF_GRUB_GRUBBY)
        printf("Run this, and reboot:\n\n    sudo grubby --update-kernel=ALL --args=lsm=%s\n\n"
               "To undo it: sudo grubby --update-kernel=ALL --remove-args=lsm\n",
               lsms);
    else if (style == EF_GRUB_NONE)
        printf("Add this to the kernel's command line in your boot loader, and reboot:\n\n"
               "    lsm=%s\n\nOn WSL2 that is kernelCommandLine in .wslconfig. "
               "To undo it, take the argument out.\n",
               lsms);
    else
        print_mkconfig_steps(lsms, style == EF_GRUB2_MKCONFIG ? "grub2" : "grub");
}

static void print_change(const char *drop_in, const char *configured)
{
    printf("To switch the bpf LSM on at the next boot, this will write %s:\n\n", EF_GRUB_DROP_IN);
    for (const char *line = drop_in; *line; line = strchr(line, '\n') + 1)
        printf("    %.*s\n", (int)strcspn(line, "\n"), line);
    printf("\nand run update-grub. The LSMs that are active now stay so.\n");
    if (configured) {
        EF_FREE char *shown = ef_escape_text(configured);

        printf("It overrides the lsm=%s that GRUB has now.\n", shown);
    }
    printf("To undo it: %s\n", UNDO);
}

static int fix_debian_grub(const char *lsms, bool agreed, struct ef_error *error)
{
    EF_FREE char *menu = NULL;

    if (geteuid() != 0)
        return ef_fail(error, -EPERM, "only root may change the boot: sudo envfence doctor --fix");
    if (ef_query_is_fenced())
        return ef_fail(error, -EPERM,
                       "no process inside a fence may change the boot, not even root's");

    int result = ef_grub_read_menu(&menu, error);

    if (result < 0)
        return result;

    EF_FREE char *configured = ef_grub_menu_lsms(menu);
    EF_FREE char *drop_in = ef_grub_drop_in(lsms, configured != NULL);

    if (configured && ef_lsm_list_has(configured, "bpf")) {
        printf("%s switches the bpf LSM on already: reboot.\nIf you have, this host does not boot "
               "from that menu, and its own boot loader needs lsm=%s\n",
               EF_GRUB_MENU, lsms);
        return 0;
    }
    print_change(drop_in, configured);
    fflush(stdout);
    result = agreed ? 0 : ef_consent_ask(error);
    if (result == 0)
        result = ef_grub_install(drop_in, lsms, error);
    if (result == 0)
        printf("Done. Reboot, and `envfence doctor` will say that bpf is active.\nTo undo it: %s\n",
               UNDO);
    return result;
}

static int fix(bool agreed, struct ef_error *error)
{
    EF_FREE char *active = ef_host_lsms();
    EF_FREE char *lsms = active ? ef_lsm_list_with_bpf(active) : NULL;
    enum ef_grub_style style = ef_grub_style();

    if (!lsms)
        return ef_fail(error, -ENOENT,
                       "cannot tell which LSMs are active, and so keep them; try "
                       "`mount -t securityfs none /sys/kernel/security`");
    if (ef_lsm_list_has(active, "bpf")) {
        puts("The bpf LSM is active already, so there is nothing to change.");
        return 0;
    }
    if (kernel_lacks_bpf_lsm())
        return ef_fail(error, -ENOTSUP,
                       "this kernel was built without CONFIG_BPF_LSM, so no argument switches it "
                       "on; boot a kernel that has it");
    if (style == EF_GRUB_DEBIAN)
        return fix_debian_grub(lsms, agreed, error);
    print_manual_steps(style, lsms);
    return ef_fail(error, -ENOTSUP, "%s, so nothing was changed",
                   style == EF_GRUB_NONE ? "found no GRUB" : "this host has no update-grub");
}

int ef_doctor_fix(bool agreed)
{
    struct ef_error error;

    if (fix(agreed, &error) == 0)
        return EF_EXIT_OK;
    fflush(stdout);
    ef_say("%s", error.text);
    return EF_EXIT_FAILED;
}
