import js from "@eslint/js";
import globals from "globals";

export default [
	{ ignores: ["build/"] },
	js.configs.recommended,
	{
		rules: {
			eqeqeq: "error",
			"no-eval": "error",
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			// Names come from other people's programs: they must never be parsed as markup.
			"no-restricted-properties": [
				"error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
			],
		},
	},
	{ files: ["flamegraph/*.js", "launcher/report/page/*.js"], languageOptions: { globals: globals.browser } },
	{ files: ["tests/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
