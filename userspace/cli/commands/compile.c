#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/strings.h"
#include "cli/framework/command.h"
#include "policy/load/load.h"
#include "policy/syntax/format.h"

static void dump(const struct ef_policy *policy)
{
    printf("mode %s\n", ef_mode_name(policy->mode));
    for (size_t i = 0; i < policy->rule_count; i++) {
        EF_FREE char *line = ef_rule_format(&policy->rules[i], true);

        puts(line);
    }
}

static void summarise(const struct ef_image *image)
{
    EF_FREE char *name = ef_escape_text(image->policy.name);

    printf("%s: mode %s, %zu rule%s, %u states, %llu KiB of tables\n", name,
           ef_mode_name(image->policy.mode), image->policy.rule_count,
           image->policy.rule_count == 1 ? "" : "s", image->tables->states,
           (ef_tables_size(image->tables) + 1023) / 1024);
}

/* Writes in place unless `path` is a regular file: a rename would replace /dev/stdout or a link. */
static int write_file(const char *path, const void *bytes, size_t size)
{
    struct stat status;
    mode_t mask = umask(0);

    umask(mask);
    if (lstat(path, &status) < 0)
        return ef_file_replace(path, 0666 & ~mask, bytes, size);
    if (S_ISREG(status.st_mode))
        return ef_file_replace(path, status.st_mode & 0666, bytes, size);

    EF_CLOSE int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? -errno : ef_fd_write(fd, bytes, size);
}

static int save(const struct ef_image *image, const char *path)
{
    EF_FREE void *bytes = NULL;
    size_t size = 0;

    ef_image_encode(image, &bytes, &size);

    int result = write_file(path, bytes, size);

    if (result < 0) {
        EF_FREE char *shown = ef_escape_text(path);

        ef_say("cannot write %s: %s", shown, strerror(-result));
    }
    return result;
}

static int run_compile(const struct ef_call *call)
{
    const char *output = ef_call_value(call, "output");
    const char *extension = output ? strrchr(output, '.') : NULL;
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    struct ef_load load = {
        .policies = &(struct ef_strings){.items = call->operands, .count = 1},
        .warn = true,
        .werror = ef_call_has(call, "werror"),
        .diagnostics = stderr,
    };

    if (extension && strcmp(extension, ".policy") == 0)
        return ef_call_reject(call, "an image would take a policy's place; end its name in .efc");
    if (output && strcmp(output, "-") == 0)
        return ef_call_reject(call, "--output takes a file; /dev/stdout is standard output");
    if (ef_image_load(&load, &image) < 0)
        return EF_EXIT_USAGE;
    if (output && save(&image, output) < 0)
        return EF_EXIT_FAILED;
    if (ef_call_has(call, "dump"))
        dump(&image.policy);
    else if (!output)
        summarise(&image);
    return EF_EXIT_OK;
}

const struct ef_command ef_command_compile = {
    .name = "compile",
    .usage = "POLICY [-o FILE] [--dump] [--werror]",
    .summary = "Check a policy, and compile it to an image",
    .description = "POLICY is a path if it holds a '/' or ends in .policy or .efc. Otherwise it is "
                   "the name of a file in " EF_POLICY_FOLDER ", or of a preset.\n\n"
                   "Exits with 2 if the policy has an error.",
    .options =
        (const struct ef_option[]){
            {.name = "output",
             .letter = 'o',
             .argument = "FILE",
             .help = "write the image to FILE, usually NAME.efc",
             .completion = EF_COMPLETE_FILE},
            {.name = "dump", .help = "print the effective rules, sorted"},
            {.name = "werror", .help = "take warnings as errors"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_POLICY,
    .run = run_compile,
};
