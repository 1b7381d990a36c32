/* What a file's path tells about how to read it. */
#pragma once

#include <stdbool.h>

/* From the kind in which least counts as a secret to that in which most does. */
enum ef_file_kind {
    EF_FILE_UNKNOWN,  /* the name tells nothing; read as source */
    EF_FILE_SOURCE,   /* code, prose and data: shapes, private keys and copies */
    EF_FILE_EXAMPLE,  /* the same, in a file such as .env.example */
    EF_FILE_LOG,      /* histories and transcripts: also URLs, and random values of suspect names */
    EF_FILE_SCRIPT,   /* as settings, in a shell's syntax */
    EF_FILE_SETTINGS, /* also other values of suspect names, unless they read as words */
    EF_FILE_PROFILE,  /* a shell's start-up file, or a variable: those too */
    EF_FILE_ENV,      /* env files and known stores: also long random values under any name */
};

enum ef_file_kind ef_file_kind_of(const char *path);

/* An editor's leftover, a state file, a history, a transcript, or a store that is no text. */
bool ef_file_is_secret_as_a_whole(const char *path);
/* The name alone shows that it holds keys, in a form that cannot be read here. */
bool ef_file_is_key_store(const char *path);
/* An agent's record of its sessions, or a folder of those. */
bool ef_path_is_transcript(const char *path);
/* Pictures, archives, compiled code and their like. */
bool ef_file_is_not_text(const char *path);
