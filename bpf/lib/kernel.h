/*
 * The kernel's types, reduced to the fields that the guards read. libbpf finds their offsets when
 * it loads the programs, so building needs neither vmlinux.h nor the running kernel.
 *
 * Read them with BPF_CORE_READ, never with `->`. A kprobe's arguments are plain numbers to the
 * verifier, and on a kernel built by clang it refuses to follow a pointer that is marked __rcu.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define EF_KERNEL_TYPE __attribute__((preserve_access_index))
#define EF_UNUSED __attribute__((unused))

#define PAGE_SIZE_MIN 4096
#define SIGHUP 1
#define SIGINT 2
#define SIGKILL 9
#define SIGTERM 15
#define SIGCONT 18
#define SIGSTOP 19
#define SIGTTOU 22
#define ERESTARTNOINTR 513
#define PF_EXITING 0x4
#define PF_SIGNALED 0x400
#define PF_KTHREAD 0x200000
#define TASK_STOPPED 0x4
#define JOBCTL_STOP_PENDING (1UL << 17)
#define PT_EXITKILL (1U << 23)
#define FMODE_WRITE 0x2
#define FMODE_CREATED 0x100000
#define O_TRUNC 01000
#define DCACHE_OP_HASH 0x1
#define DCACHE_DISCONNECTED 0x20
#define S_IFMT 0170000
#define S_IFIFO 0010000
#define S_IFCHR 0020000
#define S_IFDIR 0040000
#define S_IFREG 0100000
#define S_IFLNK 0120000
#define PFA_NO_NEW_PRIVS_MASK 0x1
#define PTRACE_MODE_ATTACH 0x02
#define PTRACE_MODE_NOAUDIT 0x04
#define PTRACE_MODE_REALCREDS 0x10

typedef struct {
    __u32 val;
} kuid_t;

struct qstr {
    __u32 len;
    const unsigned char *name;
} EF_KERNEL_TYPE;

struct hlist_node {
    struct hlist_node *next;
} EF_KERNEL_TYPE;

struct hlist_head {
    struct hlist_node *first;
} EF_KERNEL_TYPE;

struct list_head {
    struct list_head *next;
} EF_KERNEL_TYPE;

typedef struct {
    int counter;
} atomic_t;

struct inode_operations {
    void *atomic_open;
} EF_KERNEL_TYPE;

struct posix_acl_entry {
    unsigned short e_perm;
} EF_KERNEL_TYPE;

struct posix_acl {
    struct posix_acl_entry a_entries[1];
} EF_KERNEL_TYPE;

struct super_block {
    struct dentry *s_root;
    __u32 s_dev;
    unsigned long s_magic;
} EF_KERNEL_TYPE;

struct inode {
    unsigned short i_mode;
    struct hlist_head i_dentry;
    kuid_t i_uid;
    const struct inode_operations *i_op;
    struct super_block *i_sb;
    unsigned int i_nlink;
    atomic_t i_writecount;
    unsigned long i_ino;
    long long i_size;
    __u32 i_generation;
    void *i_private;
} EF_KERNEL_TYPE;

struct dentry {
    unsigned int d_flags;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
    struct super_block *d_sb;
} EF_KERNEL_TYPE;

/* Where Linux 6.1 links a dentry to its inode's others. libbpf ignores what follows a `___`. */
struct dentry___with_alias {
    union {
        struct hlist_node d_alias;
    } d_u;
} EF_KERNEL_TYPE;

struct vfsmount {
    struct dentry *mnt_root;
    struct super_block *mnt_sb;
} EF_KERNEL_TYPE;

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct list_head mnt_mounts;
    struct list_head mnt_child;
    struct mnt_namespace *mnt_ns;
} EF_KERNEL_TYPE;

struct mnt_namespace {
    struct mount *root;
    __u64 event; /* changes with every mount and unmount */
} EF_KERNEL_TYPE;

/* Where the number is that no other namespace ever has: before Linux 6.18, and from then on. */
struct mnt_namespace___with_seq {
    __u64 seq;
} EF_KERNEL_TYPE;

struct ns_common {
    __u64 ns_id;
} EF_KERNEL_TYPE;

struct mnt_namespace___with_id {
    struct ns_common ns;
} EF_KERNEL_TYPE;

struct nsproxy {
    struct mnt_namespace *mnt_ns;
} EF_KERNEL_TYPE;

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
} EF_KERNEL_TYPE;

struct fown_struct {
    kuid_t uid;
} EF_KERNEL_TYPE;

/* From Linux 6.12 a file only points to its owner. */
struct file___with_owner {
    struct fown_struct f_owner;
} EF_KERNEL_TYPE;

struct file___with_owner_pointer {
    struct fown_struct *f_owner;
} EF_KERNEL_TYPE;

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_mode;
    unsigned int f_flags;
} EF_KERNEL_TYPE;

struct fs_struct {
    struct path root;
    struct path pwd;
} EF_KERNEL_TYPE;

struct nameidata {
    struct path path;
    unsigned int flags;
} EF_KERNEL_TYPE;

struct kernfs_open_file {
    struct file *file;
} EF_KERNEL_TYPE;

struct mm_struct {
    unsigned long start_stack;
    unsigned long env_start;
    unsigned long env_end;
    struct file *exe_file;
} EF_KERNEL_TYPE;

#define NAMESPACE_DEPTH_MAX 33

struct user_namespace {
    struct user_namespace *parent;
    int level;
    kuid_t owner;
} EF_KERNEL_TYPE;

struct cred {
    kuid_t uid;
    kuid_t suid;
    kuid_t euid;
    struct user_namespace *user_ns;
} EF_KERNEL_TYPE;

struct kernfs_node {
    const char *name;
    __u64 id;
    void *priv;
} EF_KERNEL_TYPE;

struct cgroup_root {
    int hierarchy_id;
} EF_KERNEL_TYPE;

struct cgroup {
    int level;
    struct kernfs_node *kn;
    struct cgroup_root *root;
    struct cgroup *ancestors[];
} EF_KERNEL_TYPE;

struct css_set {
    struct cgroup *dfl_cgrp;
} EF_KERNEL_TYPE;

struct sock_cgroup_data {
    struct cgroup *cgroup;
} EF_KERNEL_TYPE;

struct sock {
    struct sock_cgroup_data sk_cgrp_data;
    __u8 sk_kern_sock : 1;
} EF_KERNEL_TYPE;

struct socket {
    struct sock *sk;
} EF_KERNEL_TYPE;

struct sockaddr_un {
    char sun_path[108];
} EF_KERNEL_TYPE;

struct unix_address {
    int len;
    struct sockaddr_un name[];
} EF_KERNEL_TYPE;

/* It begins with its struct sock. */
struct unix_sock {
    struct unix_address *addr;
    struct path path;
    struct sock *peer;
} EF_KERNEL_TYPE;

struct pid_namespace {
    struct task_struct *child_reaper;
} EF_KERNEL_TYPE;

struct upid {
    struct pid_namespace *ns;
} EF_KERNEL_TYPE;

struct pid {
    struct hlist_head tasks[1]; /* the first is PIDTYPE_PID */
    struct upid numbers[1];     /* the first is the host's */
} EF_KERNEL_TYPE;

struct proc_inode {
    struct pid *pid;
    struct inode vfs_inode;
} EF_KERNEL_TYPE;

struct thread_info {
    __u32 status; /* x86 only */
} EF_KERNEL_TYPE;

typedef struct {
    unsigned long sig[1];
} sigset_t;

struct sigpending {
    sigset_t signal;
} EF_KERNEL_TYPE;

struct signal_struct {
    struct sigpending shared_pending;
} EF_KERNEL_TYPE;

struct seccomp_filter {
    struct seccomp_filter *prev;
    struct notification *notif;
} EF_KERNEL_TYPE;

struct seccomp {
    struct seccomp_filter *filter;
} EF_KERNEL_TYPE;

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct task_struct {
    struct files_struct *files;
    struct thread_info thread_info;
    unsigned int __state;
    unsigned int flags;
    unsigned int ptrace;
    unsigned long jobctl;
    struct task_struct *parent; /* the tracer, if there is one */
    struct nameidata *nameidata;
    struct signal_struct *signal;
    sigset_t blocked;
    struct sigpending pending;
    struct mm_struct *mm;
    unsigned long atomic_flags;
    int pid;
    int tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct hlist_node pid_links[1];
    __u64 start_time;
    char comm[16];
    const struct cred *real_cred;
    const struct cred *cred;
    struct seccomp seccomp;
    struct fs_struct *fs;
    struct nsproxy *nsproxy;
    struct pid *thread_pid;
    __u64 self_exec_id;
    struct css_set *cgroups;
} EF_KERNEL_TYPE;

struct linux_binprm {
    unsigned long p;
    unsigned int secureexec : 1;
    struct file *file;
    int argc;
    int envc;
    const char *filename;
    const char *interp;
    unsigned long exec;
    char buf[4];
} EF_KERNEL_TYPE;

/* Functions that are verified on their own can take kernel addresses only as numbers. */
#define EF_POINTER(type, address) ((type *)(unsigned long)(address))
#define EF_ADDRESS(pointer) ((__u64)(unsigned long)(pointer))

/* A cast does not make the verifier forget that a pointer is one. A copy through a helper does. */
static __always_inline __attribute__((unused)) __u64 ef_address_of(const void *pointer)
{
    __u64 address = 0;

    bpf_probe_read_kernel(&address, sizeof(address), &pointer);
    return address;
}

#define EF_CONTAINER(pointer, type, member)                                                        \
    EF_POINTER(type, EF_ADDRESS(pointer) - bpf_core_field_offset(type, member))

/* The values that bpf_loop expects of its callback. */
enum {
    EF_LOOP_NEXT,
    EF_LOOP_STOP,
};

/* Makes a function that is verified on its own: see "The verifier" in docs/internals.md. */
#define EF_GLOBAL __noinline
