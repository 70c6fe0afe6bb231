/* A transformer's attention. PyTorch's order cannot be followed, so the order here is our own. It
 * is part of the result. */

static void attend_with_heads(const void *shared, int part, es_size start, es_size end) {
    const es_attention_args *args = shared;
    const es_size rows = args->rows, keys = args->keys, head_width = args->head_width;
    const es_size width = args->heads * head_width, stride = 3 * width;
    const float scale = 1 / sqrtf((float)head_width);
    float *scores = on_a_line(args->scratch + part * es_attention_scratch(rows, keys));
    float *shares = scores + rows * keys;
    for (es_size at = start * head_width; at < end * head_width; at += head_width) {
        gemm_alone(&(es_gemm_args){0, 1, rows, keys, head_width, 1, 0, args->asking + at,
                                   args->asked + width + at, scores, stride, stride, keys});
        for (es_size i = 0; i < rows * keys; i++) scores[i] *= scale;
        softmax(scores, rows, keys, shares);
        gemm_alone(&(es_gemm_args){0, 0, rows, head_width, keys, 1, 0, shares,
                                   args->asked + 2 * width + at, args->out + at, keys, stride,
                                   width});
    }
}

/* Each head's softmax(q k' / sqrt(head_width)) v, for one sequence. */
static void attend(const es_attention_args *args) {
    es_share(attend_with_heads, args, args->threads, args->heads, 1,
             2.0 * args->rows * args->keys * args->heads * args->head_width);
}
