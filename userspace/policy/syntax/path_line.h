/* The lines that take only paths: `hide`, `mask`, `protect` and `show`. */
#pragma once

#include "policy/syntax/line.h"

bool ef_keyword_takes_only_paths(enum ef_keyword keyword);
void ef_path_line_parse(const struct ef_line *line, enum ef_keyword keyword);
