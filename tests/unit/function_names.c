/* Which functions a typed name stands for. */
#include "hooks/names.h"

static const struct {
	const char *typed;
	const char *linkage_name;
	enum name_match match;
} cases[] = {
	{ "read", "read", MATCH_WHOLE },
	{ "read", "read@@GLIBC_2.2.5", MATCH_WHOLE },
	{ "read", "pread", MATCH_NONE },
	{ "read", "read_all", MATCH_NONE },
	{ "work", "work.constprop.0.isra.0", MATCH_WHOLE },
	{ "work", "work.part.0", MATCH_WHOLE },
	{ "work.part.0", "work.part.0", MATCH_WHOLE },
	{ "work", "work.cold", MATCH_NONE },
	{ "work", "work.part.0.cold", MATCH_NONE },
	{ "work", "work._omp_fn.0", MATCH_NONE },
	{ "work._omp_fn.0", "work._omp_fn.0", MATCH_WHOLE },
	{ "_ZN2db5Table3GetEi", "_ZN2db5Table3GetEi.isra.0", MATCH_WHOLE },
	{ "db::Table::Get", "_ZNK2db5Table3GetEi", MATCH_WHOLE },
	{ "db::Table::Get(int)", "_ZNK2db5Table3GetEi", MATCH_WHOLE },
	{ "db::Table::Get(int) const", "_ZNK2db5Table3GetEi", MATCH_WHOLE },
	{ "db::Table::Get(long)", "_ZNK2db5Table3GetEi", MATCH_NONE },
	{ "db::Table::Get(int,long)", "_ZN2db5Table3GetEil", MATCH_WHOLE },
	{ "Table::Get", "_ZN2db5Table3GetEi", MATCH_TAIL },
	{ "able::Get", "_ZN2db5Table3GetEi", MATCH_NONE },
	{ "db::Table::Get", "_ZThn8_N2db5Table3GetEi", MATCH_NONE },
	{ "db::Table::Get", "_ZN2db5TableISt4pairIilEE3GetB5cxx11Ev", MATCH_WHOLE },
	{ "db::Table<int>::Get", "_ZN2db5TableIiE3GetEv", MATCH_WHOLE },
	{ "db::Table<long>::Get", "_ZN2db5TableIiE3GetEv", MATCH_NONE },
	{ "db::Table::~Table", "_ZN2db5TableD2Ev", MATCH_WHOLE },
	{ "Table", "_ZN2db5TableD2Ev", MATCH_NONE },
	{ "db::Table::operator<", "_ZN2db5TableltEi", MATCH_WHOLE },
	{ "db::Table::operator<<", "_ZN2db5TablelsIiEEvT_", MATCH_WHOLE },
	{ "db::Table::operator()", "_ZN2db5TableclEi", MATCH_WHOLE },
	{ "operator new", "_Znwm", MATCH_WHOLE },
	{ "operator new", "_Znam", MATCH_NONE },
	{ "work", "_ZN12_GLOBAL__N_14workEv", MATCH_TAIL },
	{ "work", "_ZZ4workvENKUlvE_clEv", MATCH_NONE },
	{ "store::lookup", "_ZN5store6lookup17h0123456789abcdefE", MATCH_WHOLE },
	{ "store::lookup", "_RINvCs1234_5store6lookupmEB2_", MATCH_WHOLE },
	{ "", "work", MATCH_NONE },
};

static void test_matches(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		enum name_match match = name_match(cases[i].typed, cases[i].linkage_name);
		if (match != cases[i].match)
			g_test_fail_printf("\"%s\" and %s: %d, not %d", cases[i].typed,
					   cases[i].linkage_name, match, cases[i].match);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/function-names/matches", test_matches);
	return g_test_run();
}
