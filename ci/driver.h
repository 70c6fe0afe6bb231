/* What the programs that run the kernels without Python share. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

static const es_kernel_set *set;

static int choose_set(const char *name) {
    for (int i = 0; es_supported_set(i); i++)
        if (!strcmp(es_supported_set(i)->name, name))
            set = es_supported_set(i);
    return set != NULL;
}

static float *zeros(es_size count) { return calloc(count, sizeof(float)); }

static float *noise(es_size rows, es_size cols) {
    float *values = zeros(rows * cols);
    for (es_size i = 0; i < rows * cols; i++) {
        uint64_t step = i + 1 + rows + cols;
        values[i] = (float)(step * step * 2654435761u % (1 << 24)) / (1 << 23) - 1;
    }
    return values;
}
