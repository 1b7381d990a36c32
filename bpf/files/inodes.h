/* Small facts about inodes and dentries, which are passed around as addresses. */
#pragma once

#include "abi/tables.h"
#include "lib/load.h"

EF_INLINE __u64 ef_inode_of(__u64 dentry)
{
    return EF_ADDRESS(EF_LOAD(EF_POINTER(struct dentry, dentry), d_inode));
}

/* 0 if there is no inode. */
EF_INLINE __u32 ef_mode_of(__u64 inode)
{
    return inode ? EF_LOAD(EF_POINTER(struct inode, inode), i_mode) : 0;
}

EF_INLINE struct super_block *ef_file_system_of(__u64 dentry)
{
    return EF_LOAD(EF_POINTER(struct dentry, dentry), d_sb);
}

EF_INLINE bool ef_inode_is_empty(__u64 inode)
{
    return BPF_CORE_READ(EF_POINTER(struct inode, inode), i_size) == 0;
}
