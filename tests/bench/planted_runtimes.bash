# The programs for the cases of tests/planted.txt that are called RUNTIME/CASE.

# planted_command RUNTIME/CASE: sets the array COMMAND, or prints why the case cannot run and fails.
planted_command() {
	local targets=$ROOT/tests/targets case=${1#*/} python missing=
	case $1 in
	python/*)
		python=$("$ROOT/tests/modern-python.sh") || missing="Python of 3.12.3 or later"
		COMMAND=("$python" "$targets/runtimes.py" '{threads}' 400)
		;;
	java/*)
		[[ -e Runtimes.class ]] || javac --release 17 -d . "$targets/Runtimes.java" 2>/dev/null ||
			missing="JDK of 17 or later"
		COMMAND=(java -cp . Runtimes "$case" '{threads}')
		;;&
	java/collector) COMMAND=(java -Xmn16m "${COMMAND[@]:1}" 8000) ;;
	java/busy-collector) COMMAND=(java -XX:+UseZGC -Xmx128m "${COMMAND[@]:1}") ;;
	node/*)
		command -v node >/dev/null || missing=Node
		COMMAND=(node --expose-gc "$targets/runtimes.js" "$case" '{threads}')
		;;
	go/*)
		[[ -e runtimes ]] || go build -o runtimes "$targets/runtimes.go" 2>/dev/null || missing=Go
		COMMAND=(./runtimes "$case" '{threads}')
		;;
	esac
	[[ -z $missing ]] || { echo "skip  diagnosis: $1: there is no $missing" && return 1; }
}
