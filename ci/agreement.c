/* agreement SET THREADS: prints a digest of what the larger kernels give, subnormals included.
 *
 * Every CPU, kernel set and number of threads must print the same. Two callers run at once, for
 * ThreadSanitizer to watch.
 */
#include <pthread.h>
#include <stdio.h>

#include "driver.h"

typedef struct {
    float scale;
    uint64_t digest;
} caller;

static void note(caller *c, const float *values, es_size count) {
    for (es_size i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        c->digest = (c->digest ^ bits) * 0x100000001b3u;
    }
}

static float *input(const caller *c, es_size rows, es_size cols) {
    float *values = noise(rows, cols);
    for (es_size i = 0; i < rows * cols; i++) values[i] *= c->scale;
    return values;
}

static void products(caller *c) {
    static const es_size shapes[][5] = {{0, 1, 23, 1021, 515}, {1, 0, 470, 51, 513}, {0, 1, 1, 70, 259}};
    for (int i = 0; i < 3; i++) {
        const es_size *s = shapes[i], m = c->scale == 1 ? s[2] : (s[2] + 7) / 8, n = s[3], k = s[4];
        float *out = zeros(m * n);
        set->gemm(&(es_gemm_args){s[0], s[1], m, n, k, 1, 0, input(c, m, k), noise(n, k), out,
                                  s[0] ? m : k, s[1] ? k : n, n});
        note(c, out, m * n);
    }
}

static void encoder(caller *c) {
    enum { ROWS = 150, WIDTH = 96 };
    int64_t rows[ROWS];
    for (int i = 0; i < ROWS; i++) rows[i] = i;
    es_encoder_args e = {
        .layer = {3 * WIDTH, WIDTH, 3, noise(3 * WIDTH, 3 * WIDTH), input(c, WIDTH, 3),
                  noise(1, WIDTH), input(c, 2, WIDTH)},
        .rows = rows, .row_count = c->scale == 1 ? ROWS : 5, .x = input(c, ROWS, WIDTH),
        .x_rows = ROWS, .x_width = WIDTH, .reach = 1, .threads = es_threads(),
        .out = zeros(ROWS * WIDTH)};
    e.scratch = zeros(e.threads * es_encoder_scratch(&e.layer));
    set->encode(&e);
    note(c, e.out, ROWS * WIDTH);
}

static void parser(caller *c) {
    enum { STATES = 3, WIDTH = 40, CLASSES = 19 };
    const int32_t tokens[] = {0, -1, 3, 2, -1, -1};
    const es_parser_args p = {2, WIDTH, 2, CLASSES, 1, input(c, 10, 2 * WIDTH), input(c, WIDTH, 2),
                              input(c, 1, CLASSES), (int64_t[]){4}, zeros(4096), zeros(4096)};
    float scores[STATES * CLASSES];
    set->pack_classes(&p, noise(CLASSES, WIDTH));
    set->score_states(&p, tokens, STATES, scores);
    note(c, scores, STATES * CLASSES);
}

static void transformer(caller *c) {
    enum { HEADS = 5, WIDTH = HEADS * 60 };
    const es_size rows = c->scale == 1 ? 150 : 9, count = c->scale == 1 ? 380001 : 999;
    float *x = input(c, rows, 3 * WIDTH), *out = zeros(count + rows * WIDTH);
    set->attend(&(es_attention_args){es_threads(), rows, rows, HEADS, WIDTH / HEADS, x, x,
                                     zeros(es_threads() * es_attention_scratch(rows, rows)), out});
    note(c, out, rows * WIDTH);
    set->activate(ES_GELU, input(c, 1, count), count, 0, out);
    note(c, out, count);
}

static void optimizer(caller *c) {
    float *x = noise(1, 99);
    for (int i = 0; i < 99; i++) x[i] *= c->scale == 1 ? 1 : 1e-21f;
    double norm;
    set->norm(x, 99, &norm);
    note(c, (float[]){norm}, 1);
    x = input(c, 2, 99);
    set->axpy(99, 0.3f, x, 1, x + 99, 1);
    note(c, x, 2 * 99);
}

static void *call(void *c) {
    products(c), encoder(c), parser(c), transformer(c), optimizer(c);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 3 || !choose_set(argv[1]))
        return 2;
    es_use_threads(atoi(argv[2]));
    caller callers[] = {{1, 0}, {1e-39f, 0}};
    pthread_t other;
    if (pthread_create(&other, NULL, call, callers))
        return 2;
    call(callers + 1);
    pthread_join(other, NULL);
    printf("%016llx %016llx\n", (unsigned long long)callers[0].digest,
           (unsigned long long)callers[1].digest);
    return es_threads() > 1 && es_parts_offered() < 5;
}
