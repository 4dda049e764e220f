import { word } from "../shell.ts";
import { NODE_PROBE } from "./node.ts";
import { PYTHON_PROBE } from "./python.ts";

const INTERPRETERS = ["node", "python", "python3", "pytest"];

/** A script may set these anew, as in `NODE_OPTIONS=… jest`, so the shims add the probes again. */
const VARIABLES = `
case $NODE_OPTIONS in *"$ralph_probes"*) ;; *)
  export NODE_OPTIONS="\${NODE_OPTIONS:+$NODE_OPTIONS }--require \\"$ralph_probes/node.cjs\\"" ;; esac
case $PYTHONPATH in "$ralph_probes"*) ;; *) export PYTHONPATH="$ralph_probes/python\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`;

/** Only programs that exist get a shim, since scripts ask which do. */
const START = `${VARIABLES}
for ralph_program in ${INTERPRETERS.join(" ")} go cargo; do
  if command -v "$ralph_program" >/dev/null; then ralph_found+=("$ralph_probes/shims/$ralph_program"); fi
done
if [ -n "$ralph_found" ]; then ln -s "\${ralph_found[@]}" "$ralph_probes/bin" || :; fi
PATH=$ralph_probes/bin:$PATH
unset ralph_probes ralph_program ralph_found
`;

/**
 * Go and Cargo load nothing from the environment, so `test` is made to name each test, and its output is kept.
 * That goes by way of a file, because a process that a test leaves behind would hold a pipe open.
 */
const CAPTURE = `
NODE_OPTIONS=\${NODE_OPTIONS/--require \\"$ralph_probes\\/node.cjs\\"/} PYTHONPATH=\${PYTHONPATH/"$ralph_probes/python"/}
NODE_OPTIONS=\${NODE_OPTIONS% } PYTHONPATH=\${PYTHONPATH#:}
[ -n "$NODE_OPTIONS" ] || unset NODE_OPTIONS
[ -n "$PYTHONPATH" ] || unset PYTHONPATH
log=$(mktemp "$ralph_probes/$program.XXXXXX") || exec "$program" "$@"
show() { cat "$log"; }
trap show EXIT
trap 'exit 143' TERM INT`;

const GO = `
[ "$1" = test ] || exec go "$@"
for each; do
  case $each in -c | -n | -h | -list* | -bench | -bench=* | -fuzz*) exec go "$@" ;; -json | --json) is_json=1 ;; -v | -v=*) is_loud=1 ;; esac
done
${CAPTURE}
if [ -n "$is_json" ]; then go "$@" >"$log"; exit; fi
[ -n "$is_loud" ] || show() { grep -avE '^(=== (RUN|PAUSE|CONT|NAME) |PASS$| *--- (PASS|SKIP): )' "$log"; }
if [ "$2" = -C ]; then go test -C "$3" -v "\${@:4}"; else go test -v "\${@:2}"; fi >"$log" 2>&1`;

const CARGO = `
loud=()
for each; do
  case $each in
    --no-run | --list | -h | --help | --message-format* | --format*) exec cargo "$@" ;;
    -q | --quiet) continue ;;
    -* | +*) ;;
    *) action=\${action:-$each} ;;
  esac
  loud+=("$each")
done
[ "$action" = test ] || [ "$action" = t ] || exec cargo "$@"
${CAPTURE}
CARGO_TERM_QUIET=false cargo "\${loud[@]}" >"$log" 2>&1`;

/** What `folder` must hold for `start`, in front of a bash script, to make the runners in it write there. */
export function probesIn(folder: string, checkout: string): { files: Record<string, string>; start: string } {
  const here = `ralph_probes=${word(folder)}\n`;
  // A shim leaves PATH first, or a version manager's own could find it again.
  const shim = (program: string, body: string) => [
    `shims/${program}`,
    `#!/usr/bin/env bash\n${here}program=${program} PATH=:$PATH:
while [[ $PATH = *":$ralph_probes/bin:"* ]]; do PATH=\${PATH/":$ralph_probes/bin:"/:}; done
PATH=\${PATH#:} PATH=\${PATH%:}\n${body}\n`,
  ];
  const shims = [
    ...INTERPRETERS.map((program) => shim(program, `${VARIABLES}\nexec ${program} "$@"`)),
    shim("go", GO),
    shim("cargo", CARGO),
  ];
  return {
    files: {
      root: checkout,
      start: here + START,
      "bin/.keep": "",
      "node.cjs": NODE_PROBE,
      "python/sitecustomize.py": PYTHON_PROBE,
      ...Object.fromEntries(shims),
    },
    start: `. ${word(`${folder}/start`)}; `,
  };
}
