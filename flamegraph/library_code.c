#include "flamegraph/library_code.h"

#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "flamegraph/short_name.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (*text == **prefixes && g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

#define STARTS_WITH(text, ...) starts_with_any(text, (const char *const[]){ __VA_ARGS__, NULL })

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool module_is_c_library(const char *path)
{
	return STARTS_WITH(base_name(path), "libc.so", "libc-2.", "ld-musl-");
}

bool module_is_library(const char *path)
{
	const char *name = base_name(path);
	return module_is_c_library(path) ||
	       STARTS_WITH(name, "[kernel]", "[vdso]", "[unknown]", "[shumai-", "libshumai-") ||
	       STARTS_WITH(name, "ld-linux", "ld-2.", "libpthread", "libm.so", "libm-2.", "libmvec",
			   "libdl.so", "librt.so", "libgcc_s", "libatomic.", "libunwind") ||
	       STARTS_WITH(name, "libstdc++", "libc++", "libgfortran", "libstd-", "libjvm.",
			   "libjava.", "libjli.", "python3", "libpython3", "libnode.") ||
	       g_str_equal(name, "node") ||
	       STARTS_WITH(name, "libgomp", "libomp.", "libiomp", "libtbb", "libboost_thread",
			   "libabsl_synchronization", "libabsl_base", "libabsl_spinlock") ||
	       STARTS_WITH(name, "libjemalloc", "libtcmalloc", "libmimalloc");
}

static bool source_is_library(const char *path)
{
	return STARTS_WITH(path, "/usr/include/", "/usr/lib/gcc", "/usr/lib/llvm", "/usr/lib/clang",
			   "/rustc/", "/rust/deps/", "/usr/src/rustc-", "/usr/lib/go",
			   "/usr/local/go/src/") ||
	       strstr(path, "/include/c++/") || strstr(path, "/sysroot/usr/include/") ||
	       strstr(path, "/rustlib/src/");
}

/* A program may well have a namespace "core" or "alloc" of its own, so its source decides. */
static bool namespace_is_rusts(const char *name)
{
	return STARTS_WITH(name + (*name == '<'), "core::", "alloc::");
}

static bool namespace_is_runtimes(const char *name)
{
	name += *name == '<';
	return STARTS_WITH(name, "std::", "__gnu_cxx::", "__cxxabiv1::", "tbb::", "absl::") ||
	       STARTS_WITH(name, "hashbrown::", "rayon::", "rayon_core::", "crossbeam_",
			   "parking_lot::", "parking_lot_core::", "lock_api::", "tokio::") ||
	       STARTS_WITH(name, "runtime.", "runtime/", "sync.", "sync/", "syscall.", "internal/");
}

/* The launcher's own C library tells which names a C library has. */
static bool is_c_librarys_name(const char *name)
{
	static void *c_library;
	if (!c_library)
		c_library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
	return STARTS_WITH(name, "_", "start_thread", "clone3", "futex_", "lll_", "do_futex_wait",
			   "tcache_", "malloc_", "sysmalloc", "unlink_chunk", "GOMP_", "gomp_",
			   "execute_native_thread_routine", "operator new", "operator delete") ||
	       (c_library && dlsym(c_library, name));
}

/* Code without a symbol is named MODULE+0xOFFSET. */
static bool is_offset_in_library(const char *name)
{
	return strstr(name, "+0x") && module_is_library(name);
}

/* A runtime's standard library, and the stubs that the JVM generates. */
static bool generated_code_is_library(const struct frame *frame)
{
	const char *name = frame->name, *file = frame->file;
	if (file)
		return STARTS_WITH(file, "node:", "<frozen ") ||
		       (strstr(file, "/lib/python3") && !strstr(file, "-packages/"));
	return STARTS_WITH(name, "java.", "jdk.", "sun.", "StubRoutines", "I2C/C2I ", "vtable ") ||
	       g_str_has_suffix(name, "_Java") || g_str_has_suffix(name, " Runtime1 stub") ||
	       g_str_equal(name, "SafepointBlob");
}

bool name_is_allocators(const char *name)
{
	g_autofree char *last = short_name(name, 0);
	g_autofree char *lower = g_ascii_strdown(last, -1);
	return strstr(lower, "malloc") || g_str_has_suffix(lower, "alloc");
}

bool frame_is_library(const struct frame *frame, bool may_be_c_library)
{
	const char *name = frame->name;
	if (frame->kind == FRAME_JIT)
		return generated_code_is_library(frame);
	if (frame->kind == FRAME_KERNEL || namespace_is_runtimes(name))
		return true;
	/* The C library's debug information has relative paths. */
	if (frame->file && (*frame->file == '/' || !may_be_c_library))
		return source_is_library(frame->file);
	return *name == '[' || g_str_equal(name, "_start") || g_str_has_suffix(name, "@plt") ||
	       g_str_has_prefix(name, "__rust") || namespace_is_rusts(name) ||
	       (may_be_c_library && (is_offset_in_library(name) || is_c_librarys_name(name)));
}
