# Plain `make` only builds: it needs no network and no root.
VERSION := 0.2.0

BUILD ?= build
PREFIX ?= /usr/local
CLANG ?= clang
# On Ubuntu 24.04 the bpftool on PATH is a wrapper, which fails unless the running kernel's is there.
BPFTOOL ?= $(lastword /usr/sbin/bpftool $(shell command -v bpftool) \
                      $(wildcard /usr/lib/linux-tools/*/bpftool))
PKG_CONFIG ?= pkg-config

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wundef -Wvla $(if $(WERROR),-Werror)
INCLUDES := -D_GNU_SOURCE -DEF_VERSION='"$(VERSION)"' -Iuserspace -Ibpf -isystem $(BUILD)/generated

MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
BRANCH_PROTECTION_x86_64 := -fcf-protection
BRANCH_PROTECTION_aarch64 := -mbranch-protection=standard
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection \
             -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 $(BRANCH_PROTECTION_$(MACHINE))
LINK_HARDENING := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed

PACKAGES := libbpf libelf jansson libsystemd nettle zlib
PACKAGE_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES))
COMPILE_FLAGS = -std=gnu11 $(INCLUDES) $(PACKAGE_CFLAGS) $(WARNINGS)

# Three folders are programs of their own, so that envfence itself loads no library for TLS or HTTP.
ALL_SOURCES := $(sort $(shell find userspace -name '*.c'))
SOURCES := $(filter-out $(addprefix userspace/,mount_helper/% broker/% authority/%),$(ALL_SOURCES))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
BROKER_SOURCES := $(filter userspace/broker/%,$(ALL_SOURCES))
BROKER_LIBS = $(shell $(PKG_CONFIG) --libs libcurl libssl libcrypto jansson libsystemd nettle) -lhttp_parser -pthread
# What tools find on their PATH, or git in its settings. Each is a link to envfence.
CLIENTS := ssh scp sftp git-gpg git-ssh-keygen git-credential-envfence npx-sh
LAUNCHERS := npx uvx
LINKS := $(CLIENTS:%=clients/%) $(LAUNCHERS:%=launchers/%)
# What the agents' models are told, and what their tools' zsh runs first.
CONTEXT := context/AGENTS.md context/GEMINI.md context/gemini.json context/.zshenv
PARTS := envfence-mask envfence-broker envfence-authority

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(BUILD)/envfence $(PARTS:%=$(BUILD)/%) $(LINKS:%=$(BUILD)/%) $(CONTEXT:%=$(BUILD)/%)

include $(wildcard bpf/*.mk policies/*.mk tests/*.mk tools/*.mk tools/*/*.mk)

$(BUILD)/envfence: $(OBJECTS)
	$(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS)

# It gets a capability, so it is one file, and links against nothing but the C library.
$(BUILD)/envfence-mask: $(BUILD)/userspace/mount_helper/main.o
	$(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -o $@ $^

$(BUILD)/shared.a: $(filter-out $(BUILD)/userspace/cli/%,$(OBJECTS))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/envfence-broker: $(BROKER_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/shared.a
	$(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -o $@ $^ $(BROKER_LIBS)

$(BUILD)/envfence-authority: $(BUILD)/userspace/authority/main.o $(BUILD)/userspace/broker/certificates.o
	$(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -o $@ $^ $(BROKER_LIBS)

$(BUILD)/context/%.md: userspace/agent/context.md
	install -D -m 644 $< $@

$(BUILD)/context/%.json: userspace/agent/%.json
	install -D -m 644 $< $@

$(BUILD)/context/.zshenv: userspace/agent/zshenv
	install -D -m 644 $< $@

$(LINKS:%=$(BUILD)/%): | $(BUILD)/envfence
	@mkdir -p $(@D)
	ln -sf ../envfence $@

$(BUILD)/userspace/%.o: userspace/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CPPFLAGS) $(HARDENING) $(CFLAGS) -MD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(ALL_SOURCES:%.c=$(BUILD)/%.d)
