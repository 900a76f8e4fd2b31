# make install, uninstall, deb and portable. docs/install.md describes them.

PREFIX  ?= /usr/local
VERSION := $(shell sed -nE 's/.* kVersion = "(.*)";/\1/p' kernel/core/base/version.h)
DEB     := $(BUILD)/barecount_$(VERSION)_$(shell dpkg --print-architecture 2>/dev/null).deb

.PHONY: install uninstall deb deb-packages portable

$(BUILD)/barecount.1: host/packaging/write-man-page host/packaging/barecount.1.in $(BUILD)/barecount
	$(begin)
	$^ > $@
all: $(BUILD)/barecount.1

# Under the prefix. The folders are ours alone.
INSTALLED_FILES   := bin/barecount include/barecount.h share/man/man1/barecount.1 \
                     share/bash-completion/completions/barecount
INSTALLED_FOLDERS := lib/barecount share/barecount share/doc/barecount

# Files are named one by one, since the build folder may still hold a benchmark that is gone.
define install_under
	rm -rf $(addprefix "$(1)"/,$(INSTALLED_FOLDERS))
	install -Dsm755 $(BUILD)/barecount "$(1)/bin/barecount"
	@for file in $(LIBRARY_FILES:$(BUILD)/%=%); do \
	  install -Dm$$(test -x $(BUILD)/$$file && echo 755 || echo 644) $(BUILD)/$$file "$(1)/$$file" || exit; \
	done
	install -Dm644 bench/barecount.h "$(1)/include/barecount.h"
	install -Dm644 $(BUILD)/barecount.1 "$(1)/share/man/man1/barecount.1"
	install -Dm644 host/packaging/completion.bash "$(1)/share/bash-completion/completions/barecount"
	install -Dm644 -t "$(1)/share/barecount/ansible" host/ansible/*.yml
	install -Dm644 -t "$(1)/share/barecount/ansible/tasks" host/ansible/tasks/*.yml
	install -m755 host/ansible/write-portable "$(1)/share/barecount/ansible"
	install -Dm644 -t "$(1)/share/doc/barecount/docs" docs/*.md docs/*.png
	install -Dm644 -t "$(1)/share/doc/barecount/docs/questions" docs/questions/*.md
	install -Dm644 -t "$(1)/share/doc/barecount/docs/internals" docs/internals/*.md
	$(if $(wildcard README.md),install -m644 README.md "$(1)/share/doc/barecount")
endef

# A shell such as dash leaves the tilde of PREFIX=~/.local as it is.
ROOT := $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))

install: all
	$(call install_under,$(ROOT))

uninstall:
	rm -f $(addprefix "$(ROOT)"/,$(INSTALLED_FILES))
	rm -rf $(addprefix "$(ROOT)"/,$(INSTALLED_FOLDERS))

portable: all
	rm -rf $(BUILD)/portable
	host/ansible/write-portable $(BUILD)/barecount $(BUILD)/portable

deb-packages: packages
	$(call install_packages,dpkg-dev)
deb: all | deb-packages
	rm -rf $(BUILD)/deb
	$(call install_under,$(BUILD)/deb/root/usr)
	host/packaging/build-deb $(BUILD)/deb $(VERSION) $(DEB) \
	  $(if $(PMU_EVENTS),,"$$(basename "$$(cat $(BUILD)/linux-source.name)")")
