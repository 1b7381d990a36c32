# make install and make deb.
.PHONY: install deb

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
LIBEXECDIR ?= $(PREFIX)/libexec
UNITDIR ?= $(PREFIX)/lib/systemd/system
# envfence finds this from its own folder. With DESTDIR, the package has to give envfence-mask its capability.
PARTS_FOLDER = $(abspath $(BINDIR)/../libexec/envfence)
# Debian's zsh and fish look in other folders for a package's completions than for local ones.
ZSHDIR ?= $(DATADIR)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d
# Prints the completions and the help. When cross-compiling, name an envfence that this machine can run.
ENVFENCE_FOR_BUILD ?= $(BUILD)/envfence

MAN_PAGES := $(BUILD)/man/envfence.1.gz $(BUILD)/man/envfence.policy.5.gz
COMPLETIONS := $(addprefix $(BUILD)/completions/,bash zsh fish)

$(MAN_PAGES): $(BUILD)/man/%.gz: $(ENVFENCE_FOR_BUILD) $(addprefix docs/,commands.md language.md variables.md files.md) tools/packaging/man-page
	@mkdir -p $(@D)
	tools/packaging/man-page $* $< >$(basename $@)
	gzip -9nf $(basename $@)

$(COMPLETIONS): $(BUILD)/completions/%: $(ENVFENCE_FOR_BUILD)
	@mkdir -p $(@D)
	$< completions $* >$@

# The daemon reads /etc/envfence whatever the prefix. Bindings that are there already stay.
install: all $(MAN_PAGES) $(COMPLETIONS)
	install -D -m 755 $(BUILD)/envfence $(DESTDIR)$(BINDIR)/envfence
	ln -sf envfence $(DESTDIR)$(BINDIR)/envfence-bash
	sed 's|@BINDIR@|$(BINDIR)|' tools/packaging/envfence.service.in | \
	    install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/envfence.service
	sed 's|@BINDIR@|$(BINDIR)|' tools/packaging/oci-hook.json.in | \
	    install -D -m 644 /dev/stdin $(DESTDIR)$(DATADIR)/containers/oci/hooks.d/envfence.json
	sed 's|@BINDIR@|$(BINDIR)|' tools/packaging/oci-runtime.in | \
	    install -D -m 755 /dev/stdin $(DESTDIR)$(LIBEXECDIR)/envfence/runc
	install -D -m 755 -t $(DESTDIR)$(PARTS_FOLDER) $(PARTS:%=$(BUILD)/%)
	install -D -m 644 -t $(DESTDIR)$(PARTS_FOLDER)/context $(CONTEXT:%=$(BUILD)/%)
	install -d $(DESTDIR)$(PARTS_FOLDER)/clients $(DESTDIR)$(PARTS_FOLDER)/launchers
	$(foreach name,$(LINKS),ln -sfr $(DESTDIR)$(BINDIR)/envfence $(DESTDIR)$(PARTS_FOLDER)/$(name);)
	$(if $(DESTDIR),,PATH=$$PATH:/usr/sbin:/sbin setcap cap_sys_admin=ep $(PARTS_FOLDER)/envfence-mask || \
	    echo 'envfence-mask has no capability, so masked files will be hidden; see envfence doctor' >&2)
	ln -sf runc $(DESTDIR)$(LIBEXECDIR)/envfence/crun
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/man/man1 $(filter %.1.gz,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/man/man5 $(filter %.5.gz,$(MAN_PAGES))
	ln -sf envfence.1.gz $(DESTDIR)$(DATADIR)/man/man1/envfence-bash.1.gz
	install -D -m 644 $(BUILD)/completions/bash $(DESTDIR)$(DATADIR)/bash-completion/completions/envfence
	install -D -m 644 $(BUILD)/completions/zsh $(DESTDIR)$(ZSHDIR)/_envfence
	install -D -m 644 $(BUILD)/completions/fish $(DESTDIR)$(FISHDIR)/envfence.fish
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/envfence/presets $(wildcard policies/*.policy)
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/envfence/docs $(wildcard docs/*.md)
	install -m 644 README.md $(DESTDIR)$(DATADIR)/doc/envfence
	install -d $(DESTDIR)/etc/envfence $(DESTDIR)/etc/envfence/policies
	test -e $(DESTDIR)/etc/envfence/bindings || \
	    install -m 644 tools/packaging/bindings $(DESTDIR)/etc/envfence

PACKAGE_TREE := $(BUILD)/package/tree
DEB = $(BUILD)/envfence_$(VERSION)_$(shell dpkg --print-architecture).deb

deb:
	@tools/install-deps build deb
	rm -rf $(PACKAGE_TREE) $(BUILD)/envfence_*.deb
	+@$(SUBMAKE) -s install PREFIX=/usr DESTDIR=$(PACKAGE_TREE)
	tools/packaging/build-deb $(PACKAGE_TREE) $(VERSION) $(DEB)
