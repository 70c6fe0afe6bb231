/* Finds the tokens of a batch that have the same input to the embedding. */
#include "common.h"

/* Rows with the same features seldom differ in x, so the hash leaves that out. */
static uint64_t hash_of(const es_encoder_args *e, es_size row) {
    uint64_t hash = 0;
    for (es_size i = 0; i < e->feature_count; i++) {
        hash = (hash ^ e->features[row * e->feature_count + i]) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    return hash;
}

static int are_alike(const es_encoder_args *e, es_size one, es_size other) {
    const es_size count = e->feature_count, width = e->x_width;
    return !memcmp(e->features + one * count, e->features + other * count, count * sizeof(uint64_t)) &&
           !memcmp(e->x + one * width, e->x + other * width, width * sizeof(float));
}

es_size es_find_distinct(const es_encoder_args *e, int64_t *slots, es_size slot_count,
                         int64_t *first, int64_t *distinct) {
    /* A token that is not placed within so many tries is embedded again, so that no text can make
     * the search slow. */
    enum { MOST_TRIES = 32 };
    es_size count = 0;
    memset(slots, -1, slot_count * sizeof *slots);
    for (es_size row = 0; row < e->x_rows; row++) {
        const uint64_t hash = hash_of(e, row);
        first[row] = row;
        for (int try = 0; try < MOST_TRIES; try++) {
            int64_t *slot = slots + ((hash + try) & (slot_count - 1));
            if (*slot < 0)
                *slot = row;
            if (are_alike(e, *slot, row)) {
                first[row] = *slot;
                break;
            }
        }
        if (first[row] == row)
            distinct[count++] = row;
    }
    return count;
}
