/* known_answers SET CASE: writes a case of `endian-safe check` as little-endian bytes.
 *
 * It needs no Python, so it runs wherever there is a cross compiler and an emulator.
 */
#include <stdio.h>

#include "driver.h"

static const uint64_t KEYS[] = {0, 1, (1ull << 32) + 7, (1ull << 63) + 5, -1ull,
                                0x0102030405060708};

static void put_integer(uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++) putchar(value >> 8 * i & 0xff);
}

static void put(const void *words, es_size count) {
    for (es_size i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)words + 4 * i, 4);
        put_integer(word, 4);
    }
}

static void hashing(void) {
    uint32_t keys[24];
    es_hash(KEYS, 6, 11, keys);
    put(keys, 24);
}

static void ngrams(void) {
    for (int n = 2; n <= 3; n++) {
        uint64_t hashes[6];
        es_ngrams(KEYS, 7 - n, n, hashes);
        for (int i = 0; i < 7 - n; i++) put_integer(hashes[i], 8);
    }
}

static void product(int trans_a, es_size m, es_size n, es_size k) {
    float *a = noise(m, k), *b = noise(n, k), *c = zeros(m * n);
    set->gemm(&(es_gemm_args){trans_a, !trans_a, m, n, k, 1, 0, a, b, c, trans_a ? m : k,
                              trans_a ? n : k, n});
    put(c, m * n);
}

static void gemm(void) {
    product(0, 7, 19, 300);
    product(0, 1, 35, 64);
    product(1, 9, 17, 270);
}

static void embedding(void) {
    uint32_t keys[24];
    float *table = noise(11, 21), *gathered = zeros(6 * 21);
    es_hash(KEYS, 6, 3, keys);
    for (int i = 0; i < 24; i++)
        set->axpy(21, 1, table + keys[i] % 11 * 21, 1, gathered + i / 4 * 21, 1);
    for (int i = 0; i < 6; i++)
        set->axpy(21, 1, gathered + i * 21, 1, table + keys[4 * i] % 11 * 21, 1);
    put(gathered, 6 * 21);
    put(table, 11 * 21);
}

static void layer_norm(void) {
    float *x = noise(40, 96), *y = zeros(40 * 96), *gain = zeros(96), *moments = zeros(40 * 2);
    for (int i = 0; i < 96; i++) gain[i] = 1;
    set->layer_norm(x, 40, 96, gain, zeros(96), NULL, y, moments);
    put(y, 40 * 96);
    set->backprop_layer_norm(x, x, moments, 40, 96, gain, y, zeros(96), zeros(96));
    put(y, 40 * 96);
}

static void activations(void) {
    enum { COUNT = 20 * 33 };
    float *x = noise(20, 33), scaled[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) scaled[i] = 0.7071067811865475f * (x[i] *= 6);
    set->softmax(x, 20, 33, y);
    put(y, COUNT);
    set->activate(ES_SIGMOID, x, COUNT, 0, y);
    put(y, COUNT);
    set->activate(ES_ERF, scaled, COUNT, 0, y);
    for (int i = 0; i < COUNT; i++) y[i] = x[i] * (0.5f * (1 + y[i]));
    put(y, COUNT);
    set->activate(ES_MISH, x, COUNT, 20, y);
    put(y, COUNT);
}

static void adam(void) {
    float *state = noise(4, 100);
    for (int i = 300; i < 400; i++) state[i] *= state[i];
    set->adam(state, state + 100, state + 200, state + 300, 100, 0.9f, 0.99f, 1e-8f, 0.1f);
    put(state, 400);
}

int main(int argc, char **argv) {
    if (argc == 3)
        choose_set(argv[1]);
#define CASE(name)                                                                            \
    if (set && !strcmp(argv[2], #name))                                                       \
        return name(), 0;
    CASE(hashing) CASE(ngrams) CASE(gemm) CASE(embedding)
    CASE(layer_norm) CASE(activations) CASE(adam)
    fputs("no such kernel set or case\n", stderr);
    return 2;
}
