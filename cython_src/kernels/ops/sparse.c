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

static es_size bucket_of(const es_sparse_args *s, uint64_t key, uint32_t seed) {
    return s->v1_indexing ? hash32(key, seed) & (s->buckets - 1) : hash32(key, seed) % s->buckets;
}

void es_sparse_buckets(const es_sparse_args *s, es_size count, int64_t *buckets) {
    for (es_size i = 0; i < count; i++)
        for (int b = 0; b < 2; b++) buckets[b * count + i] = bucket_of(s, s->keys[i], b);
}

void es_sparse_linear(const es_sparse_args *s, int backward, float *weights, float *scores) {
    const es_size class_step = s->v1_indexing ? 1 : s->buckets;
    for (es_size row = 0, i = 0; row < s->rows; row++, scores += s->classes)
        for (es_size end = i + s->lengths[row]; i < end; i++) {
            const es_size buckets[] = {bucket_of(s, s->keys[i], 0), bucket_of(s, s->keys[i], 1)};
            for (es_size c = 0; c < s->classes; c++)
                for (int b = 0; b < 2; b++) {
                    float *weight = weights + c * class_step + buckets[b];
                    if (backward)
                        *weight += scores[c] * s->values[i];
                    else
                        scores[c] += *weight * s->values[i];
                }
        }
}
