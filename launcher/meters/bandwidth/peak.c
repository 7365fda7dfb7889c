#include "meters/bandwidth/peak.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/kernel_files.h"
#include "model/result.h"

/* Homes are shared between machines and machines are resized, so the name says which this is. */
char *peak_cache_path(void)
{
	g_autofree char *cpu = sysfs_read("devices/system/cpu/modalias");
	double gibibytes =
		(double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / (1 << 30);
	g_autofree char *machine =
		g_strdup_printf("%s %ld %.0f %s", g_get_host_name(), sysconf(_SC_NPROCESSORS_ONLN),
				gibibytes, cpu ? cpu : "");
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, machine, -1);
	return g_strdup_printf("%s/shumai-exec/peak-%.16s.json", g_get_user_cache_dir(), digest);
}

GArray *peak_cache_load(void)
{
	g_autofree char *path = peak_cache_path();
	g_autofree char *text = kernel_file_read(path);
	g_autoptr(cJSON) cache = cJSON_Parse(text);
	g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(struct peak));
	const cJSON *rows = json_get(cache, "peaks"), *row;
	cJSON_ArrayForEach(row, rows) {
		double threads = json_number(row, "threads");
		if (!(threads >= 1 && threads <= INT_MAX))
			return NULL;
		struct peak peak = { (int)threads, json_number(row, "read"),
				     json_number(row, "write"), json_number(row, "triad") };
		if (!(peak.read > 0 && peak.write > 0 && peak.triad > 0))
			return NULL;
		g_array_append_val(peaks, peak);
	}
	return peaks->len ? g_steal_pointer(&peaks) : NULL;
}

static cJSON *peak_to_json(const struct peak *peak)
{
	cJSON *row = cJSON_CreateObject();
	json_set_number(row, "threads", peak->threads);
	json_set_number(row, "read", round(peak->read));
	json_set_number(row, "write", round(peak->write));
	json_set_number(row, "triad", round(peak->triad));
	return row;
}

cJSON *peaks_to_json(const GArray *peaks)
{
	cJSON *cache = cJSON_CreateObject();
	for (guint i = 0; i < peaks->len; i++)
		cJSON_AddItemToArray(json_array(cache, "peaks"),
				     peak_to_json(&g_array_index(peaks, struct peak, i)));
	return cache;
}

bool peak_cache_store(const GArray *peaks, GError **error)
{
	g_autofree char *path = peak_cache_path();
	g_autofree char *folder = g_path_get_dirname(path);
	if (g_mkdir_with_parents(folder, 0700) != 0)
		return FAIL(error, "cannot make %s: %s; XDG_CACHE_HOME names another place", folder,
			    g_strerror(errno));
	g_autoptr(cJSON) cache = peaks_to_json(peaks);
	g_autofree char *text = cJSON_Print(cache);
	return g_file_set_contents(path, text, -1, error);
}

void bandwidth_add_peak(struct bandwidth_metrics *bandwidth, int threads)
{
	g_autoptr(GArray) peaks = peak_cache_load();
	if (!peaks)
		return;
	const struct peak *peak = &g_array_index(peaks, struct peak, 0);
	const struct peak *last = peak + peaks->len - 1;
	long cpus = sysconf(_SC_NPROCESSORS_ONLN), wanted = threads ? MIN(threads, cpus) : cpus;
	while (peak < last && peak->threads < wanted)
		peak++;
	/* It was measured on a part of the machine. */
	if (peak->threads < wanted)
		return;
	bandwidth->peak =
		(struct bandwidth_peak){ peak->threads, peak->read, peak->write, peak->triad };
	double counted =
		isnan(bandwidth->rates.total) ? bandwidth->rates.read : bandwidth->rates.total;
	bandwidth->peak.share = counted / comparable_peak(bandwidth);
}
