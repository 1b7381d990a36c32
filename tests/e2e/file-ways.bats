# A file is known by what it is: no other path, name or descriptor opens a hidden one.
load helpers
load files
load file-ways

@test "no way round on ext4" {
    mount_at "$T/disk" --bind "$(mktemp -dp /var/tmp)"
    cd disk
    assert_every_way_closed
}

@test "no way round on tmpfs" {
    cd w
    assert_every_way_closed
}

@test "no way round on overlayfs" {
    local layers
    layers=$(mktemp -dp /var/tmp)
    mkdir "$layers"/{lower,upper,work}
    mount_at "$T/disk" -t overlay -o "lowerdir=$layers/lower,upperdir=$layers/upper,workdir=$layers/work,index=on,nfs_export=on" none
    cd disk
    assert_every_way_closed
}
