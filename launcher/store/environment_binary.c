#include "store/environment_binary.h"

#include "symbolizer/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/sha2.h>
#include <string.h>
#include <unistd.h>

enum {
	BLOCK_BYTES = 1 << 17,
	LONGEST_COMMENT = 4096,
	/* In .go.buildinfo: the flags, and the version after its length. */
	GO_FLAGS_AT = 15,
	GO_FLAG_INLINE_STRINGS = 2,
	GO_VERSION_AT = 32,
};

static char *hexadecimal(const uint8_t *bytes, size_t size)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return g_string_free(text, FALSE);
}

/* Nettle uses the processor's SHA instructions; GLib's checksums take several times as long. */
static char *sha256_of(int fd)
{
	struct sha256_ctx state;
	sha256_init(&state);
	g_autofree uint8_t *block = g_malloc(BLOCK_BYTES);
	ssize_t size;
	while ((size = read(fd, block, BLOCK_BYTES)) > 0)
		sha256_update(&state, size, block);
	uint8_t digest[SHA256_DIGEST_SIZE];
	sha256_digest(&state, sizeof(digest), digest);
	return size == 0 ? hexadecimal(digest, sizeof(digest)) : NULL;
}

static struct bytes section_named(struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	return elf_file_section(file, name, &header) ? elf_file_section_bytes(file, &header)
						     : (struct bytes){ 0 };
}

static char *go_version(struct elf_file *file)
{
	struct bytes info = section_named(file, ".go.buildinfo");
	if (info.size <= GO_VERSION_AT || !(info.data[GO_FLAGS_AT] & GO_FLAG_INLINE_STRINGS))
		return NULL;
	size_t length = MIN(info.data[GO_VERSION_AT], info.size - GO_VERSION_AT - 1);
	return g_strndup((const char *)info.data + GO_VERSION_AT + 1, length);
}

/* Each compiler adds its name to .comment, also the one that built libc's start-up files. */
static char *compilers_of(struct elf_file *file)
{
	g_autofree char *go = go_version(file);
	GString *all = g_string_new(go);
	struct bytes comment = section_named(file, ".comment");
	size_t size = MIN(comment.size, LONGEST_COMMENT);
	for (size_t at = 0; at < size;) {
		g_autofree char *one = g_strndup((const char *)comment.data + at, size - at);
		if (!strstr(all->str, one))
			g_string_append_printf(all, "%s%s", all->len ? "; " : "", one);
		at += strlen(one) + 1;
	}
	return g_string_free(all, !all->len);
}

static char *build_id_of(const struct elf_file *file)
{
	if (!file->build_id)
		return NULL;
	return hexadecimal(g_bytes_get_data(file->build_id, NULL),
			   g_bytes_get_size(file->build_id));
}

static struct binary_facts *read_binary(const char *path)
{
	struct binary_facts *binary = model_new(binary_facts);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	binary->sha256 = fd < 0 ? NULL : sha256_of(fd);
	const char *no_elf = binary->sha256 ? "it is not an ELF file" : g_strerror(errno);
	enum reason_code code = binary->sha256 ? REASON_NOT_APPLICABLE : REASON_FAILED;
	g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd);
	if (file) {
		binary->build_id = build_id_of(file);
		text_take(&binary->compiler, compilers_of(file));
	}
	if (!binary->sha256)
		reason_set(&binary->unavailable, "sha256", code, no_elf);
	if (!binary->build_id)
		reason_set(&binary->unavailable, "build_id", code,
			   file ? "it was linked without one" : no_elf);
	if (!binary->compiler)
		reason_set(&binary->unavailable, "compiler", code,
			   file ? "it was stripped of its .comment section" : no_elf);
	return binary;
}

void environment_add_binary(struct environment *env, const char *path, const char *shown)
{
	static GHashTable *known;
	if (!known)
		known = g_hash_table_new(g_str_hash, g_str_equal);

	struct stat status = { 0 };
	stat(path, &status);
	g_autofree char *version = g_strdup_printf(
		"%ju %ju %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
		(intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	struct binary_facts *binary = g_hash_table_lookup(known, version);
	if (!binary)
		g_hash_table_insert(known, g_steal_pointer(&version), binary = read_binary(path));
	model_assign(binary_facts, &env->binary, binary);
	text_set(&env->binary.path, shown);
}
