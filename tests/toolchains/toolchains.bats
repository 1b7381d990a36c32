# packages: tests/toolchains/packages
# Toolchains that are too large or too slow for make test.
load ../e2e/helpers
load ../workloads/workloads

@test "autoconf and automake work under agent" {
    assert_works "$BATS_TEST_DIRNAME/autotools.sh" 'include agent sealed'
}

@test "cargo works under agent, with the LD_LIBRARY_PATH that it sets" {
    assert_works "$BATS_TEST_DIRNAME/cargo.sh" 'include agent sealed'
}

@test "cargo works under ci-gate" {
    assert_works "$BATS_TEST_DIRNAME/cargo.sh" 'include ci-gate'
}

@test "Go works under agent" {
    assert_works "$BATS_TEST_DIRNAME/go.sh" 'include agent sealed'
}

@test "Java works under agent" {
    assert_works "$BATS_TEST_DIRNAME/java.sh" 'include agent sealed'
}

@test "Ruby and Bundler work under agent" {
    assert_works "$BATS_TEST_DIRNAME/ruby.sh" 'include agent sealed'
}

# assert_ignores_filler COMMAND...: it prints its variables' names, and has a child print TZ.
assert_ignores_filler() {
    envfence tag "$FENCE" -p agent
    run inside -u "$ALICE" FIRST_TOKEN="$SECRET" TZ=UTC LAST_TOKEN="$SECRET" "$@"
    assert_ran
    assert_equal "$(without_filler <<<"$output" | sort | xargs)" 'PATH TZ UTC'
    assert_events 'exec stripped outsider FIRST_TOKEN:denied LAST_TOKEN:denied'
}

@test "the filler is harmless to Java" {
    cat >Names.java <<'END'
class Names {
    public static void main(String[] arguments) throws Exception {
        System.getenv().keySet().forEach(System.out::println);
        new ProcessBuilder("printenv", "TZ").inheritIO().start().waitFor();
    }
}
END
    javac Names.java
    assert_ignores_filler java -cp . Names
}

@test "the filler is harmless to Rust" {
    cat >names.rs <<'END'
fn main() {
    std::env::vars().for_each(|(name, _)| println!("{}", name));
    std::process::Command::new("printenv").arg("TZ").env("HOME", "/").status().unwrap();
}
END
    rustc names.rs
    assert_ignores_filler ./names
}

@test "the filler is harmless to Go" {
    cat >names.go <<'END'
package main

import ("fmt"; "os"; "os/exec"; "strings")

func main() {
	for _, entry := range os.Environ() {
		if name, _, found := strings.Cut(entry, "="); found {
			fmt.Println(name)
		}
	}
	zone, _ := exec.Command("printenv", "TZ").Output()
	os.Stdout.Write(zone)
}
END
    go build names.go
    assert_ignores_filler ./names
}

@test "the filler is harmless to Ruby" {
    assert_ignores_filler ruby -e 'puts ENV.keys; $stdout.flush; system({"HOME" => "/"}, "printenv", "TZ")'
}
