/* SparseLinear's sums, unfused. Each key hashes to two buckets of each class. */
#include "common.h"

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

/* MurmurHash3, x86 and 32 bits, of the key's eight little-endian bytes. */
static uint32_t hash32(uint64_t key, uint32_t h) {
    for (int shift = 0; shift < 64; shift += 32) {
        h ^= rotate((uint32_t)(key >> shift) * 0xcc9e2d51u, 15) * 0x1b873593u;
        h = rotate(h, 13) * 5 + 0xe6546b64u;
    }
    h ^= 8;
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    return h ^ h >> 16;
}

void es_sparse_buckets(const uint64_t *keys, es_size count, es_size length, int v1_indexing,
                       int64_t *buckets) {
    for (es_size i = 0; i < 2 * count; i++) {
        const uint32_t hash = hash32(keys[i / 2], i % 2);
        buckets[i] = v1_indexing ? hash & (length - 1) : hash % length;
    }
}

void es_sparse_linear(const int64_t *buckets, const float *values, es_size count, es_size classes,
                      es_size class_step, int backward, float *weights, float *scores) {
    for (es_size i = 0; i < count; i++)
        for (es_size c = 0; c < classes; c++)
            for (int b = 0; b < 2; b++) {
                float *weight = weights + c * class_step + buckets[2 * i + b];
                if (backward)
                    *weight += scores[c] * values[i];
                else
                    scores[c] += *weight * values[i];
            }
}
