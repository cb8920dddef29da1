#include "base/lazy.h"

#include "base/failure.h"

#include <dlfcn.h>

void *lazy_function(void *_Atomic *known, const char *soname, const char *name) {
    void *library = *known ? NULL : dlopen(soname, RTLD_LAZY);
    if (library)
        *known = dlsym(library, name);
    if (!*known)
        give_up("this input takes a library that is missing, or does not fit in memory: ",
                dlerror());
    return *known;
}
