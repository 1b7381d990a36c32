/* What envfence does when it is called by the name of a link in its folder `clients`. */
#pragma once

/* Each takes a whole argv, and returns the status to exit with. */
int ef_client_ssh(char **arguments);
int ef_client_copy_by_ssh(char **arguments); /* scp and sftp */
int ef_client_gpg(char **arguments);
int ef_client_ssh_keygen(char **arguments);
int ef_client_git_credential(char **arguments);

/* In launchers.c: npx and uvx, and the shell through which npx then starts an MCP server. */
int ef_client_launcher(char **argv);
int ef_client_npx_shell(char **argv);
