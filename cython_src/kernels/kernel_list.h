/* Every kernel that is built once per instruction set: ES_KERNEL(name, parameters). */

ES_KERNEL(gemm, (const es_gemm_args *args))
ES_KERNEL(gemm_double, (const double *a, const double *b, es_size m, es_size n, es_size k,
                        double *c))
ES_KERNEL(axpy, (int count, float alpha, const float *x, int x_step, float *y, int y_step))
ES_KERNEL(layer_norm, (const float *x, es_size rows, es_size width, const float *gain,
                       const float *bias, const float *epsilon, float *y, float *moments))
ES_KERNEL(backprop_layer_norm,
          (const float *dy, const float *x, const float *moments, es_size rows, es_size width,
           const float *gain, float *dx, float *d_gain, float *d_bias))
ES_KERNEL(maxout, (const float *x, es_size count, es_size pieces, float *best, int32_t *which))
ES_KERNEL(adam, (float *weights, float *gradient, float *mom1, float *mom2, es_size count,
                 float beta1, float beta2, float eps, float rate))
ES_KERNEL(norm, (const float *x, es_size count, double *result))
ES_KERNEL(activate, (es_function function, const float *x, es_size count, float threshold,
                     float *y))
ES_KERNEL(softmax, (const float *x, es_size rows, es_size width, float *y))
ES_KERNEL(row_sums, (const float *x, es_size rows, es_size width, float *sums))
ES_KERNEL(reduce_mean, (const float *x, es_size width, const int64_t *lengths, es_size sequences,
                        float *means))
ES_KERNEL(attend, (const es_attention_args *args))
ES_KERNEL(encode, (const es_encoder_args *args))
ES_KERNEL(pack_classes, (const es_parser_args *args, const float *weights))
ES_KERNEL(score_states, (const es_parser_args *args, const int32_t *tokens, es_size states,
                         float *scores))
