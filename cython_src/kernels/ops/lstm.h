/* One direction of one LSTM layer, over sequences packed by time step.
 *
 * Step t has sizes[t] rows, and row b of each step continues sequence b. Each unit has four
 * gates side by side.
 */
#include "elementary.h"

enum { FORGET, INPUT, OUTPUT, CANDIDATE, GATES };

/* `gates` comes in as the input's projection and leaves activated. `hidden` and `cell` are each
 * sequence's running state, and what each row saw of them is kept for the backward pass. */
static void lstm(const es_lstm_args *l, const float *bias, float *y) {
    const es_size width = l->width;
    es_size row = l->reverse ? l->rows : 0;
    for (es_size step = 0; step < l->steps; step++) {
        const es_size size = l->sizes[l->reverse ? l->steps - 1 - step : step];
        row -= l->reverse ? size : 0;
        const es_size at = row * width, count = size * width;
        float *gate = l->gates + at * GATES;
        memcpy(l->previous_hidden + at, l->hidden, count * sizeof(float));
        memcpy(l->previous_cells + at, l->cell, count * sizeof(float));
        gemm(&(es_gemm_args){0, 1, size, GATES * width, width, 1, 1, l->hidden, l->weights, gate,
                             width, width, GATES * width});
        for (es_size i = 0; i < count; i++, gate += GATES) {
            const float *unit_bias = bias + i % width * GATES;
            for (int g = FORGET; g < CANDIDATE; g++)
                gate[g] = 1 / (exp_like_glibc(-(gate[g] + unit_bias[g])) + 1);
            gate[CANDIDATE] = tanh_like_glibc(gate[CANDIDATE] + unit_bias[CANDIDATE]);
            l->cell[i] = gate[FORGET] * l->cell[i] + gate[INPUT] * gate[CANDIDATE];
            l->cells[at + i] = l->cell[i];
            l->hidden[i] = y[at + i] = tanh_like_glibc(l->cell[i]) * gate[OUTPUT];
        }
        row += l->reverse ? 0 : size;
    }
}

/* The gradient of the gates before their activation. Here `hidden` and `cell` start at zero, and
 * carry the state's gradient back through time. */
static void backprop_lstm(const es_lstm_args *l, const float *dy, float *d_gates) {
    const es_size width = l->width;
    es_size row = l->reverse ? 0 : l->rows;
    for (es_size step = 0; step < l->steps; step++) {
        const es_size size = l->sizes[l->reverse ? step : l->steps - 1 - step];
        row -= l->reverse ? 0 : size;
        const es_size at = row * width;
        for (es_size i = 0; i < size * width; i++) {
            const float *gate = l->gates + (at + i) * GATES;
            float *d = d_gates + (at + i) * GATES;
            float squashed = tanh_like_glibc(l->cells[at + i]);
            float d_hidden = dy[at + i] + l->hidden[i];
            float d_cell = l->cell[i] + d_hidden * gate[OUTPUT] * (1 - squashed * squashed);
            d[FORGET] = d_cell * l->previous_cells[at + i];
            d[INPUT] = d_cell * gate[CANDIDATE];
            d[OUTPUT] = d_hidden * squashed;
            for (int g = FORGET; g < CANDIDATE; g++) d[g] *= gate[g] * (1 - gate[g]);
            d[CANDIDATE] = d_cell * gate[INPUT] * (1 - gate[CANDIDATE] * gate[CANDIDATE]);
            l->cell[i] = d_cell * gate[FORGET];
        }
        gemm(&(es_gemm_args){0, 0, size, width, GATES * width, 1, 0, d_gates + at * GATES,
                             l->weights, l->hidden, GATES * width, width, width});
        row += l->reverse ? size : 0;
    }
}
