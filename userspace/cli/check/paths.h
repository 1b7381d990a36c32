/* `check --path` and `check --socket`. */
#pragma once

#include "cli/framework/command.h"
#include "mask/survey.h"
#include "policy/image/image.h"

/* Returns the exit status. */
int ef_check_paths(const struct ef_call *call, const struct ef_image *image,
                   struct ef_survey *survey);
