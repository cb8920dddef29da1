/* When memory runs out, the program says so and exits with status 2. Left to themselves its
 * libraries would abort, exit with 1, or quietly drop data, so malloc itself is wrapped. */
#include "base/failure.h"
#include "cli/policy.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { STACK_BYTES = 1 << 20 };

/* AddressSanitizer brings its own malloc. */
#ifndef __SANITIZE_ADDRESS__

static _Noreturn void run_out(void) {
    const char *input = thread_activity.input;
    policy_give_up(*input ? "out of memory; the last input read was " : "out of memory", input);
}

/* Under a cap on address space, a stack that cannot grow is a crash. So it grows first, to well
 * above the 200 KiB that libdw takes. Other threads get theirs whole. */
__attribute__((constructor)) static void reserve_stack(void) {
    struct rlimit limit;
    size_t size = getrlimit(RLIMIT_STACK, &limit) ? 1 : MIN(limit.rlim_cur / 2, STACK_BYTES);
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        run_out();
    munmap(room, size);
    *(volatile char *)g_alloca(size) = 0;
}

static void *checked(void *block, size_t size) {
    if (G_UNLIKELY(!block) && size && size <= thread_activity.largest_vital)
        run_out();
    return block;
}

/* The function of this name in the C library, or in an allocator that was preloaded. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic known;                                                                \
        void *next = known;                                                                        \
        if (G_UNLIKELY(!next))                                                                     \
            known = next = dlsym(RTLD_NEXT, #name);                                                \
        (__typeof__(&(name)))next;                                                                 \
    })

void *malloc(size_t size) {
    return checked(NEXT(malloc)(size), size);
}

void *calloc(size_t nmemb, size_t size) {
    return checked(NEXT(calloc)(nmemb, size), nmemb * size);
}

void *realloc(void *ptr, size_t size) {
    return checked(NEXT(realloc)(ptr, size), size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return checked(NEXT(aligned_alloc)(alignment, size), size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    int error = NEXT(posix_memalign)(memptr, alignment, size);
    checked(error ? NULL : *memptr, size);
    return error;
}

#endif
