#include "secrets/other_projects.h"

#include <stddef.h>

const char *const ef_other_projects_names[] = {
    ".envrc", ".env.dev", ".env.development", ".env.test", ".flaskenv", ".secrets", ".mcp.json",
    "terraform.tfvars", "secrets.auto.tfvars", "terraform.tfstate*", "service-account.json",
    "serviceAccountKey.json", "local.settings.json", "master.key",
    /* What an editor makes of an env file while the user has it open */
    ".env~", ".env.*~", ".env.old", ".env.orig", ".env.save", ".env.sw?", ".env.*.sw?", "#.env*",
    NULL};
