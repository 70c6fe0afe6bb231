/* The primitives that the 128-bit instruction sets, with their 32 registers, share. */

#define LANES 4
#define TILE_ROWS 6
#define TILE_VECS 4
#define BLOCK_COLS 288
#define STRIP_ROWS 24
#define FETCHES_AHEAD 0

typedef float vec __attribute__((vector_size(16), aligned(4), may_alias));

INLINE vec splat(float x) { return (vec){x, x, x, x}; }

INLINE vec zip_front(vec a, vec b) { return (vec){a[0], b[0], a[1], b[1]}; }
INLINE vec zip_back(vec a, vec b) { return (vec){a[2], b[2], a[3], b[3]}; }

INLINE void load_columns(const float *p, es_size ld, vec v[4]) {
    vec row0 = *(const vec *)p, row1 = *(const vec *)(p + ld);
    vec row2 = *(const vec *)(p + 2 * ld), row3 = *(const vec *)(p + 3 * ld);
    v[0] = zip_front(zip_front(row0, row2), zip_front(row1, row3));
    v[1] = zip_back(zip_front(row0, row2), zip_front(row1, row3));
    v[2] = zip_front(zip_back(row0, row2), zip_back(row1, row3));
    v[3] = zip_back(zip_back(row0, row2), zip_back(row1, row3));
}
