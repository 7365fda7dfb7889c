# The installed tree names no absolute path of its own, so it can be moved as a whole.
PREFIX ?= /usr/local
INSTALL ?= install
# The program writes its own manual and completions. A cross build names an emulator here.
EMULATOR ?=
DEB_FOLDER ?= $(BUILD)

installed = "$(DESTDIR)$(PREFIX)/$(1)"
# $(call install_output,COMMAND,FILE)
install_output = $(INSTALL) -D -m 644 /dev/null $(call installed,$(2)) && $(1) >$(call installed,$(2))
from_template = sed 's/@VERSION@/$(VERSION)/' packaging/$(1).in

MANUAL_PAGE := share/man/man1/shumai-exec.1
BASH_COMPLETION := share/bash-completion/completions/shumai-exec
FISH_COMPLETION := share/fish/vendor_completions.d/shumai-exec.fish
# Debian's zsh does not look in site-functions under /usr.
ZSH_FOLDER ?= site-functions
ZSH_COMPLETION := share/zsh/$(ZSH_FOLDER)/_shumai-exec
DOC_FOLDER := share/doc/shumai-exec

.PHONY: install uninstall deb
install: all
	$(INSTALL) -D -m 755 $(PROGRAM) $(call installed,bin/shumai-exec)
	$(INSTALL) -D -m 644 -t $(call installed,lib/shumai-exec) $(PRELOADS)
	rm -rf $(call installed,lib/shumai-exec/valgrind) $(call installed,$(DOC_FOLDER))
	$(if $(CHARACTERIZER_FILES),$(INSTALL) -d $(call installed,lib/shumai-exec/valgrind) && \
		cp -P $(CHARACTERIZER_FILES) $(call installed,lib/shumai-exec/valgrind))
	$(INSTALL) -D -m 644 -t $(call installed,include) preload/shumai.h
	$(INSTALL) -D -m 644 -t $(call installed,lib/cmake/shumai) packaging/shumai-config.cmake
	$(call install_output,$(call from_template,shumai-config-version.cmake),lib/cmake/shumai/shumai-config-version.cmake)
	$(call install_output,$(call from_template,shumai.pc),lib/pkgconfig/shumai.pc)
	$(call install_output,$(EMULATOR) $(PROGRAM) manual,$(MANUAL_PAGE))
	$(call install_output,$(EMULATOR) $(PROGRAM) completions bash,$(BASH_COMPLETION))
	$(call install_output,$(EMULATOR) $(PROGRAM) completions zsh,$(ZSH_COMPLETION))
	$(call install_output,$(EMULATOR) $(PROGRAM) completions fish,$(FISH_COMPLETION))
	$(INSTALL) -D -m 644 -t $(call installed,$(DOC_FOLDER)) README.md CHANGELOG.md LICENSE
	cp -R docs examples $(call installed,$(DOC_FOLDER))
	chmod -R u=rwX,go=rX $(call installed,$(DOC_FOLDER)) $(call installed,lib/shumai-exec)

uninstall:
	rm -f $(foreach file,bin/shumai-exec include/shumai.h lib/pkgconfig/shumai.pc $(MANUAL_PAGE) \
		$(BASH_COMPLETION) $(ZSH_COMPLETION) $(FISH_COMPLETION),$(call installed,$(file)))
	rm -rf $(foreach folder,lib/shumai-exec lib/cmake/shumai $(DOC_FOLDER),$(call installed,$(folder)))

deb: all
	rm -rf "$(DEB_FOLDER)/deb"
	$(MAKE) --no-print-directory --assume-old=all install PREFIX=/usr \
		DESTDIR="$(DEB_FOLDER)/deb/debian/shumai-exec" ZSH_FOLDER=vendor-completions
	packaging/build-deb.sh $(VERSION) "$(DEB_FOLDER)/deb" "$(DEB_FOLDER)"

$(call objects_of,launcher/commands/completions.c) tidy/launcher/commands/completions.c: \
	$(BUILD)/generated/launcher/commands/completions.bash.inc
