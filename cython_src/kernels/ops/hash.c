/* Austin Appleby's MurmurHash, over 64-bit values instead of the bytes that hold them. */
#include "kernels.h"

static uint64_t avalanche(uint64_t h) {
    h = (h ^ h >> 33) * 0xff51afd7ed558ccdu;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53u;
    return h ^ h >> 33;
}

/* MurmurHash3, x64 and 128 bits, of each id's eight little-endian bytes. */
void es_hash(const uint64_t *ids, es_size count, uint32_t seed, uint32_t *keys) {
    const uint64_t start = seed ^ 8u;
    for (es_size i = 0; i < count; i++, keys += 4) {
        uint64_t mixed = ids[i] * 0x87c37b91114253d5u;
        mixed = (mixed << 31 | mixed >> 33) * 0x4cf5ad432745937fu;
        uint64_t sum = (start ^ mixed) + start;
        uint64_t second = avalanche(sum + start);
        uint64_t low = avalanche(sum) + second, high = low + second;
        keys[0] = (uint32_t)low;
        keys[1] = (uint32_t)(low >> 32);
        keys[2] = (uint32_t)high;
        keys[3] = (uint32_t)(high >> 32);
    }
}

/* MurmurHash64A, with seed 0, of the first `count` windows of n keys. */
void es_ngrams(const uint64_t *keys, es_size count, es_size n, uint64_t *hashes) {
    const uint64_t factor = 0xc6a4a7935bd1e995u;
    for (es_size i = 0; i < count; i++) {
        uint64_t h = (uint64_t)n * 8 * factor;
        for (es_size j = 0; j < n; j++) {
            uint64_t mixed = keys[i + j] * factor;
            h = (h ^ (mixed ^ mixed >> 47) * factor) * factor;
        }
        h = (h ^ h >> 47) * factor;
        hashes[i] = h ^ h >> 47;
    }
}
