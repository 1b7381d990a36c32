# The checks of the source's structure that `make lint` runs.
load cli

TOOLS=$BATS_TEST_DIRNAME/../../tools

# layers FILE HEADER: checks a tree whose one file includes the header.
layers() {
    rm -rf tree
    mkdir -p tree/bpf tree/userspace "tree/$(dirname "$1")"
    printf '#include <stdio.h>\n#include <bpf/libbpf.h>\n#include %s\n' "$2" >"tree/$1"
    run "$TOOLS/check-layers" tree
}

@test "an include may point down or sideways" {
    for header in base/memory.h policy/load/load.h abi/tables.h generated.inc; do
        layers userspace/policy/image/a.c "\"$header\""
        expect 0
    done
    layers bpf/hooks/a.bpf.c '"exec/exec.h"'
    expect 0
}

@test "an include that points up, or to the other side, fails with its location" {
    for header in '"event/event.h"' '<cli/why/why.h>' '"lib/maps.h"' '"../event/event.h"'; do
        layers userspace/policy/a.h "$header"
        expect 1 'userspace/policy/a.h:3: '
    done
    for header in exec/exec.h base/memory.h; do
        layers bpf/lib/a.bpf.c "\"$header\""
        expect 1 "bpf/lib/a.bpf.c:3: lib/ may not include $header"
    done
}

@test "a new folder must be listed among the layers" {
    layers userspace/new/a.c '"base/memory.h"'
    expect 1 'in no layer'
}

@test "a cycle of calls fails and is named, and a chain passes" {
    # module NAME CALLEE
    module() {
        cc -x c -c -o "$1.o" - <<<"void $2(void); void $1(void) { $2(); }"
    }
    module one two
    module two three
    module three elsewhere
    "$TOOLS/check-cycles" one.o two.o three.o
    module three one
    module bystander one
    run "$TOOLS/check-cycles" ./*.o
    expect 1 'in a cycle'
    same "$(grep -o '[a-z]*\.o' <<<"$output" | sort | xargs)" 'one.o three.o two.o'
}

@test "make lint fails on a cycle and on an include that points up, whatever FILES says" {
    mkdir -p bpf tools userspace/base userspace/cli
    cp "$TOOLS/../Makefile" .
    cp "$TOOLS"/{lint.mk,check-layers,check-cycles} tools
    echo 'void one(void), two(void);' >userspace/base/both.h
    touch userspace/cli/top.h
    # lint_with LINE BODY: the second of two modules has this line, and a function with this body.
    lint_with() {
        printf '#include "base/both.h"\nvoid one(void) { two(); }\n' >userspace/base/one.c
        printf '#include "base/both.h"\n%s\nvoid two(void) { %s }\n' "$@" >userspace/base/two.c
        run env -i PATH="$PATH" make -s --always-make lint-all FILES=
    }
    lint_with '' ''
    expect 0 'are clean'
    lint_with '' 'one();'
    expect 2 'in a cycle'
    lint_with '#include "cli/top.h"' ''
    expect 2 'base/ may not include cli/top.h'
}
