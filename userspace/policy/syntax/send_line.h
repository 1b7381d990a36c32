#pragma once

#include "policy/syntax/line.h"

void ef_send_line_parse(const struct ef_line *line);
