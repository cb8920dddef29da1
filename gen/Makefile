# Driven by ../build.sh, from the top of the checkout. needs.sh finds the *_MODULE names and LLVM_CONFIG.
BUILD ?= build
CFLAGS ?= -O3 -g
COMMON_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra $(CPPFLAGS)
module_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(1)))
MODULES := glib-2.0 jansson libelf $(MSGPACK_MODULE) zlib SPIRV-Tools
# Of these and of LLVM only the headers are taken: see verifier/base/lazy.h.
LAZY_MODULES := libarchive libdw liblz4 libzstd yaml-0.1
PROJECT_FLAGS := $(COMMON_FLAGS) -fPIE -pthread -Iverifier -I$(BUILD)/gen \
	$(call module_flags,$(MODULES) $(LAZY_MODULES) $(LUA_MODULE)) \
	$(if $(LLVM_CONFIG),-isystem $(shell $(LLVM_CONFIG) --includedir))

# SPIRV-Tools comes as an archive, and brings its C++ runtime along: loading that would add a third to a small run.
link = $(CC) $(CFLAGS) $(SANITIZE) -pie -pthread -Wl,--as-needed,--gc-sections,-z,relro,-z,now $(LDFLAGS) -o $@ \
	$(filter %.o,$^) -lcsv -liberty $(shell pkg-config --libs $(MODULES)) -l:libstdc++.a -lm -static-libgcc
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

# Changes with the choice of objects, which no file's date shows.
$(BUILD)/linked: ALWAYS
	@echo $(OBJECTS) | cmp -s - $@ || echo $(OBJECTS) >$@

$(BUILD)/fenceline: $(COMMAND_LINE) $(OBJECTS) $(BUILD)/linked
	$(link)

# Needs what the program loads on first use, for dpkg-shlibdeps to see.
$(BUILD)/lazy.so: gen/Makefile
	$(CC) -shared $(LDFLAGS) -o $@ -xc /dev/null -Wl,--no-as-needed $(shell pkg-config --libs $(LAZY_MODULES))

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
