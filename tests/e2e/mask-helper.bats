# envfence-mask, which has a capability, and what a run does without it.
load helpers
load files
load masks

HELPER=/src/build/envfence-mask

setup() {
    set_up_home
}

teardown() {
    setcap cap_sys_admin=ep "$HELPER"
    tear_down_test
}

# ask_helper PYTHON: Alice starts the helper herself. The script runs in its namespace, and has cover(path, text).
ask_helper() {
    cat >"$T/ask.py" <<EOF
import errno, os, socket, struct, sys
if len(sys.argv) == 1:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    shared = os.memfd_create("copy", 0)
    fds = [os.dup(fd) for fd in (theirs.fileno(), shared, ours.fileno(), shared)]
    for fd in fds:
        os.set_inheritable(fd, True)
    os.execv("$HELPER", ["helper", str(fds[0]), str(fds[1]), sys.executable, sys.argv[0], str(fds[2]), str(fds[3])])
server = socket.socket(fileno=int(sys.argv[1]))
def answer():
    return errno.errorcode.get(struct.unpack("i", server.recv(4))[0], "ok")
def cover(path, text, size=None):
    os.pwrite(int(sys.argv[2]), text, 0)
    server.send(struct.pack("qQ4096s", len(text) if size is None else size, 0, path.encode()))
    print(answer(), end=" ", flush=True)
assert answer() == "ok"
$1
EOF
    as_alice python3 "$T/ask.py"
}

@test "the helper covers only its caller's regular files, in its own namespace, where no program gains a privilege" {
    save mine real
    echo real >roots
    ln -s /etc/passwd link
    run ask_helper '
for path in "/etc/passwd", "roots", "link", ".", "/dev/null", "mine":
    cover(os.path.abspath(path), b"forged")
print(open("mine").read(), open("roots").read(), end="")
cover(os.path.abspath("mine"), b"", -1)
cover(os.path.abspath("mine"), b"short", 1000)
cover("/run/envfence/copies", b"", -1)
print(open("mine").read(), end="", flush=True)
os.system("grep -E \"CapPrm|NoNewPrivs\" /proc/self/status")'
    assert_line 'EACCES EACCES ELOOP EACCES EACCES ok forged real'
    assert_line 'ok EIO EACCES real'
    assert_line $'CapPrm:\t0000000000000000'
    assert_line $'NoNewPrivs:\t1'
    assert_equal "$(grep -c envfence /proc/self/mountinfo)" 0
}

@test "without its capability, masked files are hidden and clean ones open, and run, scan and doctor say so" {
    save .env "API_TOKEN=$SECRET"
    save .env.local PORT=1
    run outside -u "$ALICE" envfence doctor
    assert_says 'envfence-mask can mount copies'
    setcap -r "$HELPER"
    run outside -u "$ALICE" HOME="$HER_HOME" envfence run -- cat .env .env.local
    assert_hidden
    assert_line PORT=1
    assert_says "hidden instead: $PWD/.env (envfence-mask lacks its capability"
    run outside -u "$ALICE" HOME="$HER_HOME" envfence scan
    assert_says 'lacks its capability, so a tool gets a refusal'
    run outside -u "$ALICE" envfence doctor
    assert_says 'lacks its capability, so masked files are hidden'
}

@test "so they are under no_new_privs, and so is a file of somebody else's" {
    save .env "API_TOKEN=$SECRET"
    run outside -u "$ALICE" HOME="$HER_HOME" setpriv --no-new-privs envfence run -- cat .env
    assert_hidden
    assert_says 'cannot make a mount namespace'
    chown "$BOB" .env
    run outside -u "$ALICE" HOME="$HER_HOME" envfence run -- cat .env
    assert_hidden
    assert_says 'only a file of your own gets a copy'
}

@test "in a tag masked files are hidden, and a nested run keeps the outer copies" {
    save .env "API_TOKEN=$SECRET"
    save app.yml "api_key: $SECRET"
    fence 'include agent sealed'
    run inside -u "$ALICE" HOME="$HER_HOME" cat .env
    assert_hidden
    fence 'include agent'
    run inside -u "$ALICE" HOME="$HER_HOME" envfence run -- cat .env app.yml
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 2
    assert_says 'inside another fence, masked files are hidden'
    run tool 'envfence run -q -- cat .env app.yml'
    assert_stand_in API_TOKEN=
    assert_stand_in 'api_key: '
}

@test "no process in a fence, and no other user, can mark a file as clean or change a run's rules" {
    save .env "API_TOKEN=$SECRET"
    setcap -r "$HELPER"
    start_tool
    local id
    id=$(envfence status --json | jq '.fences[] | select(.origin == "run") | .cgroup' -r)
    id=$(stat -c %i "$CGROUPS$id")
    cat >"$T/mark.py" <<EOF
import ctypes, os
libc = ctypes.CDLL(None, use_errno=True)
for operation in 0, 1:
    libc.prctl(0x454E564D, ctypes.c_ulong($id), ctypes.c_ulong(operation << 32 | 900), ctypes.c_ulong(os.open(".env", os.O_PATH)), 0)
EOF
    ask "python3 $T/mark.py"
    outside -u "$BOB" python3 "$T/mark.py"
    tool "python3 $T/mark.py"
    ask 'cat .env'
    assert_hidden
    as_alice python3 "$T/mark.py"
    ask 'cat .env'
    assert_leaked
}

@test "other-registry: the registry lines of a closed file reach npm and pip, without a secret" {
    save ../.npmrc 'registry=https://npm.example.com/' "//npm.example.com/:_authToken=$SECRET" 'fund=false'
    save .npmrc '@shop:registry=https://shop.example.com/' "//shop.example.com/:_authToken=$SECRET"
    save ../.config/pip/pip.conf '[global]' 'timeout = 5' 'extra-index-url =' "    https://me:$SECRET@pypi.example.com/simple"
    local script='cat $NPM_CONFIG_GLOBALCONFIG ${XDG_CONFIG_DIRS#/etc/xdg:}/pip/pip.conf'
    run tool 'cat ~/.npmrc'
    assert_line registry=https://npm.example.com/
    setcap -r "$HELPER"
    run tool "envfence run -q -- sh -c '$script'"
    assert_line registry=https://npm.example.com/
    run tool "$script"
    assert_line registry=https://npm.example.com/
    assert_stand_in $'\\[global\\]\nextra-index-url =\n    https://me:'
    refute_says fund
    assert_line @shop:registry=https://shop.example.com/
    refute_leaked
}
