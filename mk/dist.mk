# `make dist`: the installed tree as one archive, for any system with glibc 2.28 or later.
# The programs use that system's own C library. All else is linked in, or lies in the archive.
DIST_FOLDER ?= $(BUILD)
DIST_WORK := $(BUILD)/dist
DIST_TREE = $(DIST_FOLDER)/dist/shumai-exec-$(VERSION)

# Debian has no static build of these, so their shared libraries are packed.
DIST_SHARED = $(filter -lcjson -lZydis,$(LIBS))
DIST_STATIC = $(filter-out $(DIST_SHARED) -lm -ldl -lrt -lpthread -pthread,$\
	$(LIBS) $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES))) -lstdc++ -lgcc_eh -lgcc
OLD_GLIBC_OBJECT := $(BUILD)/obj/packaging/dist/old_glibc.c.o

DIST_LINKER := packaging/dist/link.sh packaging/dist/glibc.sh
link_for_old_glibc = CC='$(CC)' packaging/dist/link.sh $@ $(filter %.o %.a,$^)

# DT_RPATH, unlike DT_RUNPATH, comes before the LD_LIBRARY_PATH that a cluster's modules set. Its
# folder is not that of the preloaded library, which may be put on a target's search path.
$(DIST_WORK)/shumai-exec: $(call objects_of,$(FRONT_SOURCES)) $(OLD_GLIBC_OBJECT) \
		$(BUILD)/obj/packaging/dist/elfutils.c.o $(ARCHIVE) $(DIST_LINKER)
	$(link_for_old_glibc) $(DIST_STATIC) -- $(DIST_SHARED) \
		-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/shumai-exec/libraries'

$(DIST_WORK)/valgrind: $(BUILD)/obj/packaging/dist/valgrind.c.o $(OLD_GLIBC_OBJECT) $(DIST_LINKER)
	$(link_for_old_glibc) -lgcc --

$(BUILD)/obj/packaging/dist/valgrind.c.o tidy/packaging/dist/valgrind.c: \
	INCLUDES += -DTOOL_FILE_NAME='"$(notdir $(TOOL))"'

.PHONY: dist
dist: all $(DIST_WORK)/shumai-exec $(DIST_WORK)/valgrind
	rm -rf "$(DIST_TREE)"
	$(MAKE) --no-print-directory --assume-old=all install DESTDIR= PREFIX="$(DIST_TREE)"
	CC='$(CC)' packaging/dist/pack.sh "$(DIST_TREE)" $(DIST_WORK) \
		"$(DIST_FOLDER)/shumai-exec-$(VERSION)-$(ARCH).tar.gz"
