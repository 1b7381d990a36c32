# make install, the man pages, and the targets that the manual names.
load cli

CHECKOUT=$BATS_TEST_DIRNAME/../..

install_to() {
    make -sC "$CHECKOUT" install BUILD="$(realpath --relative-base="$CHECKOUT" "${ENVFENCE%/*}")" \
        DESTDIR="$PWD/root" "$@"
}

@test "envfence(1) has each command and option, and envfence.policy(5) each keyword" {
    local command word
    install_to
    zcat root/usr/local/share/man/man1/envfence.1.gz | tr -d "\\\\" >page
    for command in $(envfence --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p'); do
        grep -qE "^fBenvfence $command\b" <(sed 's/fR$//' page)
        for word in $(envfence help "$command" | grep -oE -- '--[a-z0-9-]+' | grep -vx -- --help); do
            grep -qF -- "$word" page
        done
    done
    grep -qF -- '--dialect READER' page
    for word in mode include allow local deny require set pin private grant suspect harmless secret hide mask show lend seal; do
        zgrep -qE "f\W?CR?\W?$word" root/usr/local/share/man/man5/envfence.policy.5.gz
    done
}

@test "each link in the manual leads to a page and a heading" {
    local page link file count=0
    cd "$CHECKOUT"
    while IFS=: read -r page link; do
        file=$(dirname "$page")/${link%%#*}
        [[ $link != \#* ]] || file=$page
        [[ -f $file ]] || same "$page: $link" 'a file'
        [[ $link != *\#* ]] || sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-' | grep -qx "${link#*#}" ||
            same "$page: $link" 'a heading'
        count=$((count + 1))
    done < <(grep -oP '\]\(\K[^):]+(?=\))' README.md docs/*.md)
    ((count > 50))
}

@test "make install puts each file under the prefix, and the unit names the installed executable" {
    install_to PREFIX=/opt/x
    cd root/opt/x
    env -i bin/envfence --version
    [[ -x libexec/envfence/envfence-mask ]]
    [[ bin/envfence-bash -ef bin/envfence ]]
    grep -qx 'ExecStart=/opt/x/bin/envfence daemon' lib/systemd/system/envfence.service
    zgrep -qi '^\.TH "envfence" "1"' share/man/man1/envfence.1.gz
    zgrep -qi '^\.TH "envfence.policy" "5"' share/man/man5/envfence.policy.5.gz
    envfence completions bash | cmp - share/bash-completion/completions/envfence
    envfence completions zsh | cmp - share/zsh/site-functions/_envfence
    envfence completions fish | cmp - share/fish/vendor_completions.d/envfence.fish
    envfence presets systemd | cmp - share/envfence/presets/systemd.policy
}

@test "installing again keeps the bindings, and no umask makes the configuration writable" {
    umask 0
    install_to
    same "$(find root/etc/envfence -perm /022)" ''
    echo '/mine base' >root/etc/envfence/bindings
    install_to
    same "$(<root/etc/envfence/bindings)" '/mine base'
}

@test "the Makefile has every target and suite that the manual names" {
    local target
    # Asked about a target that is not there, make prints its rules and runs none.
    make -pqC "$CHECKOUT" no-such-target >rules 2>/dev/null || true
    grep -ohE '(`|^)make [a-z][a-z0-9-]*' "$CHECKOUT"/{README.md,docs/*.md} | cut -d ' ' -f 2 >targets
    grep -ohP 'SUITE=\K[a-z0-9-]+' "$CHECKOUT"/{README.md,docs/*.md} | sed 's|^|suite/|' >>targets
    grep -qx test-all targets
    while read -r target; do
        grep -q "^$target:" rules || { echo "there is no target $target"; return 1; }
    done <targets
}
