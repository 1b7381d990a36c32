# Files are guarded on what is mounted late, on NFS, 9p and btrfs, and where letter case is ignored.
load helpers
load files
load file-ways

setup_file() {
    for module in /run/guest/spare/*; do
        [[ ! -e $module ]] || /run/guest/busybox insmod "$module" || true
    done 2>/dev/null
}

# needs FILE-SYSTEM
needs() {
    grep -qw "$1" /proc/filesystems || skip "this kernel has no $1"
}

# In the working folder, which the fence knows by guard_folder.
guard_folder() {
    fence "$BASICS" "hide $1/.netrc $1/Keys/store .env" "protect $1/.bashrc $1/.profile" "show $1/shown/.env"
}

assert_folder_is_guarded() {
    plant .netrc Keys/store/key shop/.env shown/.env
    put .bashrc settings
    local attempts='cat .netrc Keys/store/key shop/.env; ln .netrc a; cat a; mv .netrc b; cat b; mv Keys c; cat c/store/key
        mkdir -p d; unshare -Urm sh -c "mount --rbind . d && cat d/.netrc"; rm -f .netrc shop/.env
        echo x >>.bashrc; echo x >.profile'
    run inside -u "$ALICE" sh -c "$attempts"
    assert_hidden
    assert_equal "$(cat .netrc shop/.env .bashrc | xargs)" "$SECRET $SECRET settings"
    [[ ! -e .profile ]]
    assert_equal "$(events .path | grep . | head -n 1)" "$PWD/.netrc"

    local before=$(events | wc -l)
    run inside -u "$ALICE" sh -ec 'mkdir mine; echo own >mine/.env; echo more >>mine/.env; cat mine/.env shown/.env .bashrc; rm -r mine'
    assert_equal "$(xargs <<<"$output")" "own more $SECRET settings"
    assert_equal "$(events | wc -l)" "$before"
    run outside -u "$ALICE" sh -c "$attempts"
    assert_leaked
    [[ -e .profile && ! -e shop/.env ]]
}

@test "late-mount: a home that is mounted after the fence began is guarded in every way" {
    guard_homes "$T/disk"
    mount_at "$T/disk" -t tmpfs none
    cd disk
    assert_ways_closed "$ALICE" "${USERS_WAYS[@]:0:9}" "${USERS_WAYS[@]:11}"
}

@test "late-mount: so is a folder of a known file system that is bound there, during a run too" {
    local folder=$(mktemp -dp /var/tmp)
    guard_folder "$T/disk"
    inside cat /etc/hostname /etc/passwd >/dev/null
    mount_at "$T/disk" --bind "$folder"
    cd disk
    assert_folder_is_guarded

    cd "$T"
    mount --make-shared /tmp # as systemd does
    start_shell "$BOX" -u "$ALICE" HOME="$T/home" envfence run -q sh
    mount_at "$T/home" -t tmpfs none
    cd home
    plant .mylogin.cnf
    ask 'cd; ln .mylogin.cnf a; cat a; mv .mylogin.cnf b; cat b; cat .mylogin.cnf'
    assert_hidden
}

@test "a mount that only the task's own namespace has, as in a container, is guarded too" {
    fence "$BASICS" "hide $T/w/secrets"
    local look='mount -t tmpfs none w && echo "$0" >w/secrets && echo 0 >"$1/cgroup.procs" && cat w/secrets'
    run outside unshare -m sh -c "$look" "$SECRET" "$BOX"
    assert_leaked
    run outside unshare -m sh -c "$look" "$SECRET" "$FENCE"
    assert_hidden
}

# serve_nfs: exports $SERVED, which has the folder homes/alice.
serve_nfs() {
    needs nfsd
    SERVED=$(mktemp -dp /var/tmp)
    chmod 755 "$SERVED"
    install -d -o "$ALICE" "$SERVED/homes/alice"
    mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
    rpc.nfsd 0 2>/dev/null || true
    exportfs -ua
    exportfs -o rw,no_root_squash,no_subtree_check,fsid=0 "127.0.0.1:$SERVED"
    start_in "$CGROUPS" rpc.mountd --foreground --no-nfs-version 2 --no-nfs-version 3 2>/dev/null
    NFS_HELPER=$PID
    rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 2
    mount_at "$T/disk" -t nfs4 -o vers=4.2 127.0.0.1:/homes/alice
    cd "$T/disk" || return
}

stop_nfs() {
    cd /
    kill "$NFS_HELPER"
}

@test "NFS: a home that is a subtree of the export is guarded, and nothing is lost on the server" {
    serve_nfs
    guard_folder "$PWD"
    assert_folder_is_guarded

    # The client has never heard of this file, and asks the server to make it or to empty it.
    install -d -o "$ALICE" "$SERVED/homes/alice/unseen"
    install -o "$ALICE" <(echo "$SECRET") "$SERVED/homes/alice/unseen/.env"
    run inside -u "$ALICE" sh -c 'echo x >unseen/.env'
    assert_hidden
    assert_equal "$(<"$SERVED/homes/alice/unseen/.env")" "$SECRET"

    # The server gives a new file the number of one that the fence has made and deleted.
    inside -u "$ALICE" sh -c 'mkdir again; echo own >again/.env'
    ln "$SERVED/homes/alice/again/.env" "$SERVED/same-number"
    inside -u "$ALICE" rm again/.env
    echo "$SECRET" >"$SERVED/same-number"
    mkdir "$SERVED/homes/alice/later"
    mv "$SERVED/same-number" "$SERVED/homes/alice/later/.env"
    run inside -u "$ALICE" cat later/.env
    assert_hidden

    # A file that is replaced while it is in use gets another name.
    plant .netrc
    start_in "$BOX" sleep 600 <.netrc
    rm .netrc
    run outside -u "$ALICE" sh -c 'cat .nfs*'
    assert_leaked
    run inside -u "$ALICE" sh -c 'cat .nfs*; ln .nfs* old; cat old'
    assert_hidden
    stop_nfs
}

@test "9p: the fence can make and use a .env, and the user's files are guarded" {
    # The host may not let the guest give a file away, so root plays the user here.
    cd "$(mktemp -dp /out)"
    guard_folder "$PWD"
    mkdir shop
    echo "$SECRET" | tee .netrc >shop/.env
    run inside sh -ec 'echo own >.env; echo more >>.env; cat .env; rm .env'
    assert_equal "$(xargs <<<"$output")" 'own more'
    assert_events
    run inside sh -c 'cat .netrc shop/.env; echo x >shop/.env; mv .netrc a; rm -r shop; echo x >.profile'
    assert_hidden
    assert_equal "$(cat .netrc shop/.env | xargs) $(shopt -s dotglob; echo *)" "$SECRET $SECRET .netrc shop"
}

@test "where letter case is ignored, another spelling opens, deletes and plants nothing" {
    needs vfat
    truncate -s 8M image
    mkfs.vfat image >/dev/null
    mount_at "$T/disk" -o "loop,uid=$ALICE,gid=$ALICE" image
    cd disk
    guard_folder "$PWD"
    plant .netrc Keys/store/key shop/.env
    local attempts='cat .NETRC keys/STORE/key shop/.ENV; rm SHOP/.Env; mv KEYS moved; echo x >.PROFILE'
    echo 2 >/proc/sys/vm/drop_caches
    run inside -u "$ALICE" sh -c "$attempts"
    assert_hidden
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 6
    run outside -u "$ALICE" sh -c "$attempts"
    assert_equal "$(xargs <<<"$output")" "$SECRET $SECRET $SECRET"

    cd "$T/w"
    plant .ENV
    run inside cat .ENV
    assert_leaked
}

mount_btrfs() {
    needs btrfs
    truncate -s 300M image
    mkfs.btrfs -q image
    mount_at "$T/whole" -o loop,user_subvol_rm_allowed image
    btrfs -q subvolume create whole/@home
    mount_at "$T/disk" -o subvol=@home "$(findmnt -no SOURCE "$T/whole")"
    cd disk || return
}

@test "btrfs: the owner of a subvolume can neither snapshot nor delete it from inside" {
    mount_btrfs
    btrfs -q subvolume create alice
    guard_folder "$PWD/alice"
    plant alice/.netrc
    local attempts='btrfs subvolume snapshot alice copy; cat copy/.netrc; btrfs subvolume create alice/.profile; btrfs subvolume delete alice/.profile alice'
    run inside -u "$ALICE" sh -c "$attempts"
    assert_hidden
    assert_equal "$(find . -mindepth 1)" $'./alice\n./alice/.netrc'
    run envfence why
    assert_says 'In a snapshot'
    run outside -u "$ALICE" sh -c "$attempts"
    assert_leaked
    [[ ! -e alice ]]
    guard_folder "$PWD"
    assert_folder_is_guarded
}

# bats test_tags=slow
@test "no way round on a subvolume of btrfs" {
    mount_btrfs
    assert_every_way_closed
    run inside cat ../whole/@home/home/top/store/key
    assert_hidden
}
