#include "flow/search.h"

enum { FIRST_CAPACITY = 16 };

/* The last run that entered a block in one stage, and at how low an age. */
typedef struct Visit {
    uint32_t run;
    uint8_t age;
} Visit;

void search_clear(Search *search) {
    g_free(search->visits);
    g_free(search->waiting);
}

void search_add(Search *search, Path path) {
    if (search->waiting_count == search->capacity) {
        search->capacity = MAX(2 * search->capacity, FIRST_CAPACITY);
        search->waiting = g_renew(Path, search->waiting, search->capacity);
    }
    search->waiting[search->waiting_count++] = path;
}

static bool is_news(Search *search, uint32_t block, const Path *path) {
    if (!search->stages)
        return true;
    if (!search->visits)
        search->visits = g_new0(Visit, (size_t)search->cfg->block_count * search->stages);
    Visit *visit = &search->visits[(size_t)block * search->stages + path->stage];
    if (visit->run == search->run && visit->age <= path->age)
        return false;
    *visit = (Visit){search->run, path->age};
    return true;
}

static void branch_out(Search *search, Direction direction, Path path) {
    const Cfg *cfg = search->cfg;
    uint32_t from = path.site.block;
    search->meets_caller |= direction == FORWARD
                                ? leaves_function(cfg->code, cfg->blocks[from].end - 1)
                                : from == 0 && !cfg->code->is_kernel;
    for (Neighbours next = cfg_neighbours(cfg, from, direction); next.first < next.end;
         next.first++) {
        if (*next.first == NO_BLOCK || !is_news(search, *next.first, &path))
            continue;
        const Block *block = &cfg->blocks[*next.first];
        path.site = (Site){*next.first, direction == FORWARD ? block->first : block->end - 1};
        search_add(search, path);
    }
}

/* Carries a path to the end of its block. */
static Course follow(Search *search, Direction direction, Path *path, Stepper *step,
                     void *context) {
    const Block *block = &search->cfg->blocks[path->site.block];
    Course course = PATH_GOES_ON;
    uint64_t steps = 1;
    for (uint32_t index = path->site.index; course == PATH_GOES_ON; steps++) {
        index = search->next_event ? search->next_event[index] : index;
        if (index - block->first >= block->end - block->first)
            break;
        path->site.index = index;
        course = step(context, path);
        index = path->site.index + (direction == FORWARD ? 1 : -1);
    }
    return search->budget && !budget_spend(search->budget, steps) ? SEARCH_ENDS : course;
}

bool search_run(Search *search, Direction direction, Path start, Stepper *step, void *context) {
    search->run++;
    search->waiting_count = 0;
    search->meets_caller = false;
    for (Path path = start;; path = search->waiting[--search->waiting_count]) {
        Course course = follow(search, direction, &path, step, context);
        if (course == PATH_GOES_ON)
            branch_out(search, direction, path);
        if (course == SEARCH_ENDS || !search->waiting_count)
            return course != SEARCH_ENDS;
    }
}
