# Driven by ../build.sh, from the top of the checkout. needs.sh finds the *_MODULE names and LLVM_CONFIG.
BUILD ?= build
# Relocating the generated tables would take a quarter of the time for one small kernel.
CFLAGS ?= -O3 -g -fno-pie
COMMON_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra $(CPPFLAGS)
module_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(1)))
SHARED_MODULES := glib-2.0 jansson
MODULES := libdw libelf $(MSGPACK_MODULE) libzstd zlib liblz4 libarchive yaml-0.1 SPIRV-Tools
# Only LLVM's headers: check --ir loads the library when it runs.
PROJECT_FLAGS := $(COMMON_FLAGS) -pthread -Iverifier -I$(BUILD)/gen \
	$(call module_flags,$(SHARED_MODULES) $(MODULES) $(LUA_MODULE)) \
	$(if $(LLVM_CONFIG),-isystem $(shell $(LLVM_CONFIG) --includedir))

LIBRARIES = -lcsv -liberty $(shell pkg-config --libs $(MODULES)) -lstdc++
# libarchive needs these two only to write files to disk, and for xar.
ARCHIVES = $(LIBRARIES) $(filter-out -lacl -lxml2,$(shell pkg-config --static --libs libarchive))
# Static where the system has every archive, since loading these takes longer than one small kernel.
has_archive = $(filter /%,$(shell $(CC) -print-file-name=$(1:-l%=lib%.a)))
LINK ?= $(if $(strip $(foreach name,$(filter -l%,$(ARCHIVES)),$(if $(call has_archive,$(name)),,no))),shared,static)
LIBRARIES_static = -Wl,-Bstatic $(ARCHIVES) -Wl,-Bdynamic -static-libgcc
LIBRARIES_shared = $(LIBRARIES)
link = $(CC) $(CFLAGS) $(SANITIZE) -no-pie -pthread -Wl,--as-needed,--gc-sections $(LDFLAGS) -o $@ $(filter %.o,$^) \
	$(shell pkg-config --libs $(SHARED_MODULES)) $(LIBRARIES_$(LINK))
# Kept apart from CFLAGS, since Lua could not load a sanitized module.
SANITIZE ?=

SOURCES := $(filter-out verifier/cli/%,$(wildcard verifier/*/*.c verifier/*/*/*.c))
ifeq ($(LLVM_CONFIG),)
SOURCES := $(shell grep -LE 'include "ir/(ir|llvm)\.h"' $(SOURCES)) gen/package/without_llvm.c
endif
SOURCES += $(wildcard $(BUILD)/gen/*.c) $(BUILD)/digest.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
COMMAND_LINE := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard verifier/cli/*.c))
HARNESSES := $(patsubst tests/harness/%.c,$(BUILD)/harness/%,$(wildcard tests/harness/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))

.PHONY: program harnesses fuzzers flags ALWAYS
.SECONDARY:
.DELETE_ON_ERROR:

program: $(BUILD)/fenceline

harnesses: $(HARNESSES)

fuzzers: $(FUZZERS)

flags:
	@echo $(PROJECT_FLAGS)

$(BUILD)/lua/csv.so: gen/load/csv.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(call module_flags,$(LUA_MODULE)) $(CFLAGS) -fPIC -shared $(LDFLAGS) -o $@ $< -lcsv

# Changes with the choice of objects and libraries, which no file's date shows.
$(BUILD)/linked: ALWAYS
	@echo $(LINK) $(OBJECTS) | cmp -s - $@ || echo $(LINK) $(OBJECTS) >$@

$(BUILD)/fenceline: $(COMMAND_LINE) $(OBJECTS) $(BUILD)/linked
	$(link)

# For the package, whose libraries must follow the system's updates.
$(BUILD)/shared/fenceline: LIBRARIES_static = $(LIBRARIES_shared)
$(BUILD)/shared/fenceline: $(COMMAND_LINE) $(OBJECTS) $(BUILD)/linked
	@mkdir -p $(@D)
	$(link) -Wl,-z,relro,-z,now

$(BUILD)/harness/%: $(BUILD)/obj/tests/harness/%.o $(OBJECTS)
	@mkdir -p $(@D)
	$(link)

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(OBJECTS)
	@mkdir -p $(@D)
	$(link) -fsanitize=fuzzer

$(BUILD)/obj/%.o: %.c gen/Makefile
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
