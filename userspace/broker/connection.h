#pragma once

/* Serves one client until it leaves, and closes the descriptor. */
void ef_connection_serve(int fd);
