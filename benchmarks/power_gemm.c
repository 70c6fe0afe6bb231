/* power_gemm SET CALLS: multiplies 512x288x288 so many times. */
#include "../ci/driver.h"

int main(int argc, char **argv) {
    if (argc != 3 || !choose_set(argv[1]))
        return 2;
    const es_gemm_args g = {0, 1, 512, 288, 288, 1, 0, noise(512, 288), noise(288, 288),
                            zeros(512 * 288), 288, 288, 288};
    for (int calls = atoi(argv[2]); calls > 0; calls--) set->gemm(&g);
    return 0;
}
