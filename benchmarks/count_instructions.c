/* A QEMU plugin that counts guest instructions, in a file that the guest can read.
 *
 * The file is $INSTRUCTION_COUNTS/<pid>, and holds one 64-bit count in the host's byte order.
 * Debian ships no header for plugins, so the little that is used of version 1 is declared here.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct block;
enum { ADD_U64 };
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *, int, void *, uint64_t);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct block *));

int qemu_plugin_version = 1;
static uint64_t *count;

static void on_translation(uint64_t id, struct block *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_U64, count, qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("INSTRUCTION_COUNTS"), getpid());
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || ftruncate(file, sizeof *count))
        return -1;
    count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return count == MAP_FAILED;
}
