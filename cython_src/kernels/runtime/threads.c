/* Shares large work among threads.
 *
 * A call starts its own threads and joins them, which costs some tens of microseconds. So there
 * is no pool for a fork to break or for callers to compete over, and each thread inherits the
 * caller's floating-point modes.
 */
#include <pthread.h>
#include <signal.h>

#include "kernels.h"

/* Less than this would take about as long as starting the thread. */
#define LEAST_MULTIPLY_ADDS 6e6

static int allowed = 1;
static uint64_t started;

void es_use_threads(int count) { __atomic_store_n(&allowed, count, __ATOMIC_RELAXED); }
int es_threads(void) { return __atomic_load_n(&allowed, __ATOMIC_RELAXED); }
uint64_t es_threads_started(void) { return __atomic_load_n(&started, __ATOMIC_RELAXED); }

typedef struct {
    es_task task;
    const void *args;
    es_size start, end;
    int index, has_thread;
    pthread_t thread;
} part;

static void *run(void *argument) {
    const part *p = argument;
    p->task(p->args, p->index, p->start, p->end);
    return NULL;
}

static void run_together(part *parts, int count) {
    /* Signals are for the program's own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (int i = 1; i < count; i++)
        parts[i].has_thread = !pthread_create(&parts[i].thread, NULL, run, parts + i);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    for (int i = 0; i < count; i++)
        if (!parts[i].has_thread) /* The first, and any that the system had no thread for. */
            run(parts + i);
    for (int i = 1; i < count; i++)
        if (parts[i].has_thread) {
            pthread_join(parts[i].thread, NULL);
            __atomic_add_fetch(&started, 1, __ATOMIC_RELAXED);
        }
}

void es_share(es_task task, const void *args, int threads, es_size items, es_size grain,
              double multiply_adds) {
    if (threads < 2 || items <= grain || multiply_adds < 2 * LEAST_MULTIPLY_ADDS) {
        task(args, 0, 0, items);
        return;
    }
    const es_size grains = (items + grain - 1) / grain;
    int count = grains < threads ? grains : threads;
    if (multiply_adds < count * LEAST_MULTIPLY_ADDS)
        count = multiply_adds / LEAST_MULTIPLY_ADDS;
    part parts[ES_MOST_THREADS];
    for (int i = 0; i < count; i++) {
        const es_size end = i + 1 < count ? grains * (i + 1) / count * grain : items;
        parts[i] = (part){.task = task, .args = args, .index = i, .end = end,
                          .start = i ? parts[i - 1].end : 0};
    }
    run_together(parts, count);
}
