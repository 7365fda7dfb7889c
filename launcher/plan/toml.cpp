/* The only C++ in the launcher: Debian has no TOML parser for C. */
#include "plan/toml.h"

#include "base/error.h"
#include "plan/toml_library.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace
{

/* toml++ recurses once for each part of a dotted key, without a limit of its own. */
constexpr long MAX_DOTS_IN_LINE = 1000;

using owned_node = std::unique_ptr<toml_node, decltype(&toml_free)>;

/* A place in a line, with its column in characters. */
struct line_cursor {
	const char *at;
	long column;
};
using source_lines = std::vector<line_cursor>;

[[noreturn]] void refuse(const char *reason, toml::source_index line)
{
	throw toml::parse_error(reason, toml::source_position{ line, 1 });
}

source_lines split_lines(const char *text)
{
	source_lines lines;
	for (const char *end = text; lines.empty() || *end; text = end + 1) {
		end = strchrnul(text, '\n');
		lines.push_back({ text, 1 });
		if (std::count(text, end, '.') > MAX_DOTS_IN_LINE)
			refuse("a line may hold 1000 dots at most; break it up", lines.size());
	}
	return lines;
}

char *copy_text(std::string_view text, toml::source_index line)
{
	if (text.find('\0') != text.npos)
		refuse("no program can be given a NUL character; remove the \\u0000", line);
	return g_strndup(text.data(), text.size());
}

/* A version such as 3.10 must reach the target as it was typed. */
std::string as_typed(const toml::node &value, source_lines &lines)
{
	const toml::source_position place = value.source().begin;
	line_cursor &cursor = lines[place.line - 1];
	cursor = { g_utf8_offset_to_pointer(cursor.at, place.column - cursor.column),
		   place.column };
	std::string typed(cursor.at, strcspn(cursor.at, ",]}#\r\n"));
	typed.erase(typed.find_last_not_of(" \t") + 1);
	typed.erase(std::remove(typed.begin(), typed.end(), '_'), typed.end());
	return typed;
}

/* atoi would read 1e6 as 1. */
bool is_whole_with_exponent(const toml::node &value, const std::string &typed)
{
	const double number = value.value_or(0.5);
	return value.is_floating_point() && typed.find_first_of("eE") != std::string::npos &&
	       number == std::floor(number) && std::fabs(number) < 1e15;
}

char *other_text(const toml::node &value, source_lines &lines)
{
	const std::string typed = as_typed(value, lines);
	return is_whole_with_exponent(value, typed) ? g_strdup_printf("%.0f", value.value_or(0.0))
						    : g_strdup(typed.c_str());
}

void convert_single(toml_node &node, const toml::node &value, source_lines &lines)
{
	node.kind = value.is_number() ? TOML_NUMBER : value.is_boolean() ? TOML_BOOLEAN : TOML_TEXT;
	if (const auto *text = value.as_string())
		node.text = copy_text(text->get(), node.line);
	else if (const auto *integer = value.as_integer())
		node.text = g_strdup_printf("%" G_GINT64_FORMAT, integer->get());
	else if (const auto *truth = value.as_boolean())
		node.text = g_strdup(truth->get() ? "true" : "false");
	else
		node.text = other_text(value, lines);
}

/* toml++ keeps a table sorted by key. */
auto in_file_order(const toml::table &table)
{
	std::vector<std::pair<const toml::key *, const toml::node *>> members;
	for (const auto &[key, value] : table)
		members.emplace_back(&key, &value);
	std::sort(members.begin(), members.end(), [](const auto &first, const auto &second) {
		return first.second->source().begin < second.second->source().begin;
	});
	return members;
}

owned_node convert(const toml::node &value, source_lines &lines)
{
	owned_node node(g_new0(toml_node, 1), toml_free);
	node->line = value.source().begin.line;
	if (value.is_value()) {
		convert_single(*node, value, lines);
		return node;
	}
	node->kind = value.is_table() ? TOML_TABLE : TOML_ARRAY;
	node->children = g_ptr_array_new_with_free_func((GDestroyNotify)toml_free);
	if (const auto *array = value.as_array()) {
		for (const auto &element : *array)
			g_ptr_array_add(node->children, convert(element, lines).release());
		return node;
	}
	for (const auto &[key, member] : in_file_order(*value.as_table())) {
		owned_node child = convert(*member, lines);
		child->key = copy_text(key->str(), child->line);
		g_ptr_array_add(node->children, child.release());
	}
	return node;
}

} // namespace

toml_node *toml_parse(const char *text, GError **error)
{
	try {
		source_lines lines = split_lines(text);
		return convert(toml::parse(std::string_view(text)), lines).release();
	} catch (const toml::parse_error &problem) {
		(void)FAIL(error, "line %u: %s", problem.source().begin.line, problem.what());
		return nullptr;
	}
}

void toml_free(toml_node *node)
{
	if (!node)
		return;
	g_free(node->key);
	g_free(node->text);
	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_free(node);
}
