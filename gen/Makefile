# Driven by ../build.sh, from the top of the checkout.
BUILD ?= build
# Relocating the generated tables would take a quarter of the time for one small kernel.
CFLAGS ?= -O3 -g -fno-pie
LDFLAGS ?= -no-pie
LIBRARIES := glib-2.0 jansson
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -pthread -Iverifier -I$(BUILD)/gen \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) lua5.4))
# Only LLVM's headers: check --ir loads the library when it runs.
LLVM_INCLUDE ?= $(lastword $(sort $(wildcard /usr/lib/llvm-2[0-2]/include)))
PROJECT_FLAGS += $(addprefix -isystem ,$(LLVM_INCLUDE))
LDLIBS := $(shell pkg-config --libs $(LIBRARIES))
# Static, since loading these would take a fifth of the time allowed for one small kernel.
LDLIBS += -Wl,-Bstatic -lcsv -ldw -lelf -liberty -lmsgpackc -lzstd -lz -lSPIRV-Tools -lstdc++ -Wl,-Bdynamic
LDLIBS += -static-libgcc -Wl,--gc-sections
# Kept apart from CFLAGS, since Lua could not load a sanitized module.
SANITIZE ?=

SOURCES := $(filter-out verifier/cli/%,$(wildcard verifier/*/*.c verifier/*/*/*.c)) $(wildcard $(BUILD)/gen/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
COMMAND_LINE := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard verifier/cli/*.c))
HARNESSES := $(patsubst tests/harness/%.c,$(BUILD)/harness/%,$(wildcard tests/harness/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))

.PHONY: program harnesses fuzzers flags
.SECONDARY:
.DELETE_ON_ERROR:

program: $(BUILD)/fenceline

harnesses: $(HARNESSES)

fuzzers: $(FUZZERS)

flags:
	@echo $(PROJECT_FLAGS)

$(BUILD)/lua/csv.so: gen/load/csv.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -fPIC -shared -o $@ $< -lcsv

$(BUILD)/fenceline: $(COMMAND_LINE) $(OBJECTS)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

$(BUILD)/harness/%: $(BUILD)/obj/tests/harness/%.o $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

$(BUILD)/obj/%.o: %.c gen/Makefile
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
