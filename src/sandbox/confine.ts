import { quote } from "shell-quote";
import type { Env, Launch } from "./sandbox.ts";

/** Root's programs never come from the job's PATH, and see none of the job's variables. */
export const ROOT_ENV = { PATH: "/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin" };

/** Where a seat finds the script that `launchScript` wrote. */
export const LAUNCH_PATH = "/run/ralph-launch";

export function asRoot(script: string, ...args: string[]): [command: string, args: string[]] {
  // Without --norc, bash takes a socket on its input for a remote login, and reads start-up files.
  const shell = ["--norc", "-c", `PATH=${ROOT_ENV.PATH}\n${script}`, "ralph", ...args];
  return process.getuid?.() === 0 ? ["/bin/bash", shell] : ["sudo", ["-n", "/bin/bash", ...shell]];
}

/**
 * The first process of the seat's PID namespace: when it exits, the kernel ends all the others.
 * Its input names signals to pass on, since a harness that is not root cannot send them. When that input ends,
 * because the harness closed it or died, everything is killed.
 */
const init = (enter: string) => `
set -eu
[ $$ -eq 1 ]
uid=$1 group=$2
exec 3<&0 <stdin 4>>started
(
  set +e
  while read -r signal; do kill -s "$signal" -- -1; done
  while :; do kill -s KILL -- -1; sleep 0.05; done
) <&3 >/dev/null 2>&1 4>&- &
umask 022
mount -n -t tmpfs -o mode=755,nosuid,nodev ralph root
cp -RP skeleton/. root
chmod -R a+rX root
mkdir -p root/tmp root/var/tmp root/dev/shm
chmod 1777 root/tmp root/var/tmp root/dev/shm
mount -n --all --fstab fstab
exec 5>&2 2>/dev/null
({ ${enter} setsid env -i /bin/sh ${LAUNCH_PATH}; } 2>&5 3<&- 5>&-) || exit`;

const AS_OTHER_USER =
  'exec chroot root setpriv --reuid "$uid" --regid "$uid" --groups "$group" --inh-caps=-all --no-new-privs';

/**
 * A second user namespace takes away the right to change the mounts. Root owns the kernel's settings even without
 * that right, so for root they are made read-only.
 */
const AS_SAME_USER = `
[ -z "$3" ] || for part in root/proc/sys root/proc/sysrq-trigger root/proc/irq root/proc/bus; do
  [ ! -e $part ] || mount -n -o bind,ro,nosuid,nodev,noexec $part $part || exit
done
cd root && mkdir .old && pivot_root . .old && cd / && umount -nl .old && rmdir .old &&
exec unshare --map-user="$uid" --map-group="$group" setpriv --no-new-privs`;

/** One that the harness itself inherited would lead out of the seat. */
const CLOSE_DESCRIPTORS = `for open in /proc/$$/fd/*; do fd=\${open##*/}; [ "$fd" -le 2 ] || exec {fd}>&-; done`;
const UNSHARE = "unshare --mount --pid --ipc --fork --kill-child";

/**
 * Runs one launch, as root, in the seat's control folder.
 * Files stay the seat's, and a harness that is not root reaches them through its group: handing whole trees back and
 * forth would make git hash them anew each time. Both walks happen while the seat has no process that could swap a
 * file for a link, and a file with a second name, which might be outside, is never given away.
 */
export const CONFINE = `
uid=$1 harness_uid=$2 harness_gid=$3 checkout=$4 exchange=$5 group=$6 keeper=$7
${CLOSE_DESCRIPTORS}
find "$checkout" "$exchange" -xdev ! -uid "$uid" \\( -type d -o -links 1 \\) -exec chown -h "$uid" {} + || exit
\${keeper:+nsenter --net=/proc/$keeper/ns/net} ${UNSHARE} /bin/sh -c ${quote([init(AS_OTHER_USER)])} ralph "$uid" "$group"
code=$?
find "$exchange" -xdev ! -type d ! -type f -delete
[ "$harness_uid" -eq 0 ] || find "$checkout" "$exchange" -xdev -uid "$uid" \\
  \\( -gid "$harness_gid" -o -exec chgrp -h "$harness_gid" {} + \\) \\
  \\( -type d \\( ! -perm -g=rwx -o -perm -1000 \\) -o -type f ! -perm -g=rw \\) -exec chmod g+rwX,a-t {} +
exit $code`;

/** The same without root, in a user namespace: the keeper's, or else a new one. */
export const CONFINE_LOCALLY = `
uid=$1 group=$2 is_root=$3 keeper=$4
${CLOSE_DESCRIPTORS}
if [ -n "$keeper" ]; then set -- nsenter --preserve-credentials --user --net --target "$keeper"
else set -- unshare --map-root-user; fi
exec "$@" setpriv --pdeathsig KILL ${UNSHARE} /bin/sh -c ${quote([init(AS_SAME_USER)])} ralph "$uid" "$group" "$is_root"`;

/** Runs as the seat's user. Descriptor 4 tells the harness that whatever follows is the program's own doing. */
export function launchScript({ command, args }: Launch, checkout: string, env: Env): string {
  const exports = Object.entries(env)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => `export ${name}=${quote([value])}`);
  const exists = command.includes("/") ? "test -x" : "command -v";
  return [
    `cd ${quote([checkout])} || exit`,
    "unset OLDPWD",
    ...exports,
    `${exists} ${quote([command])} >/dev/null || { printf '%s: not found\\n' ${quote([command])} >&2; exit 127; }`,
    "echo >&4",
    `exec ${quote([command, ...args])} 4>&-`,
  ].join("\n");
}
