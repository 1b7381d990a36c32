# make image: the container image of the Helm chart, from this host's own files.
.PHONY: image

IMAGE = $(BUILD)/envfence_$(VERSION)_image.tar

# For the node itself, whose libraries are unknown. The linker warns that a static program cannot
# load libsystemd or libgit2, which only the daemon and the search for secrets do.
$(BUILD)/static/envfence: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -s -static-pie -Wl,-z,relro,-z,now,--no-warnings $(LDFLAGS) -o $@ $^ \
	    $(shell $(PKG_CONFIG) --static --libs $(filter-out libsystemd,$(PACKAGES)))

image:
	@tools/install-deps build image
	+@$(SUBMAKE) -s all $(BUILD)/static/envfence
	tools/kubernetes/build-image $(BUILD) localhost/envfence:$(VERSION) $(IMAGE)
