#include "report/latex.h"

#include "flamegraph/printable.h"
#include "report/markdown.h"
#include "report/table.h"

/* NULL for a character that stands for itself, or that has no command. */
static const char *command_for(gunichar character)
{
	static const struct {
		gunichar character;
		const char *command;
	} commands[] = {
		{ '\\', "\\textbackslash{}" },
		{ '^', "\\^{}" },
		{ '~', "\\~{}" },
		{ '`', "\\`{}" },
		{ '<', "\\textless{}" },
		{ '>', "\\textgreater{}" },
		{ '|', "\\textbar{}" },
		{ '"', "\\texttt{\"}" },
		{ 0xb5, "$\\mu$" },
		{ 0x3bc, "$\\mu$" },
		{ 0xd7, "$\\times$" },
		{ 0xdf, "\\ss{}" },
		{ 0xf8, "\\o{}" },
		{ 0x2026, "\\ldots{}" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (commands[i].character == character)
			return commands[i].command;
	return NULL;
}

/* The default fonts have little beyond accented letters, and pdflatex stops at what they lack. */
static void put_beyond_ascii(FILE *out, gunichar character)
{
	/* The commands for the combining accents from U+0300 on; a space where there is none. */
	static const char accents[] = "`'^~= u.\" rHv";
	gunichar letter, accent;
	if (g_unichar_decompose(character, &letter, &accent) && letter < 0x80 &&
	    g_ascii_isalpha((char)letter) && accent - 0x300 < strlen(accents) &&
	    accents[accent - 0x300] != ' ')
		fprintf(out, "\\%c{%s%c}", accents[accent - 0x300], letter == 'i' ? "\\" : "",
			(char)letter);
	else
		fprintf(out, "\\textless{}U+%04X\\textgreater{}", character);
}

static void put_text(FILE *out, const char *text)
{
	/* The \\ that ends the row above would take either for its argument. */
	if (*text == '[' || *text == '*')
		fputs("{}", out);
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		if (command_for(character))
			fputs(command_for(character), out);
		else if (character >= 0x80)
			put_beyond_ascii(out, character);
		else if (strchr("#$%&_{}", *at))
			fprintf(out, "\\%c", *at);
		else if (strchr("-',", *at) && at[1] == *at) /* a pair would become one sign */
			fprintf(out, "%c{}", *at);
		else
			fputc(*at, out);
	}
}

static void put_warnings(const struct result *result, FILE *out)
{
	FOR_EACH(warning, result->warnings) {
		g_autofree char *text = g_strconcat(result_name(result), ": ", warning->text, NULL);
		g_autofree char *line = printable(text);
		fprintf(out, "%% Warning for %s\n", line);
	}
}

void latex_write_results(const struct result_list *results, FILE *out)
{
	g_autoptr(Table) table = markdown_results_table(results);
	guint columns = table_column_count(table);
	FOR_EACH(result, *results)
		put_warnings(result, out);
	fputs("\\begin{tabular}{", out);
	for (guint column = 0; column < columns; column++)
		fputc(table_has_words(table, column) ? 'l' : 'r', out);
	fputs(columns ? "}\n\\hline\n" : "l}\n", out);
	for (guint row = 0; row <= table_row_count(table); row++) {
		for (guint column = 0; column < columns; column++) {
			fputs(column ? " & " : "", out);
			put_text(out, table_cell(table, row, column));
		}
		fputs(row ? " \\\\\n" : " \\\\\n\\hline\n", out);
	}
	fputs("\\hline\n\\end{tabular}\n", out);
}
