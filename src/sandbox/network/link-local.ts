import { isIPv4 } from "node:net";
import { asRoot, ROOT_ENV } from "../confine.ts";
import { execute } from "../trusted.ts";
import { LINK_LOCAL } from "./hosts.ts";

/**
 * Adds a routing rule, as `ip rule add to RANGE uidrange FIRST-LAST ipproto tcp prohibit` would: a runner may lack `ip`.
 * Only TCP, since some clouds keep their name server there. The rule may exist (17), and IPv6 need not (95, 97).
 */
const PROHIBIT = `
use Socket qw(inet_pton);
my ($first, $last, $family, $address, $bits) = @ARGV;
sub attribute { pack("S S a* x!4", 4 + length $_[1], @_) }
my $rule = pack("C8 L", $family, $bits, 0, 0, 0, 0, 0, 8, 0) . attribute(1, inet_pton($family, $address))
  . attribute(6, pack("L", 1)) . attribute(20, pack("L2", $first, $last)) . attribute(22, pack("C", 6));
socket(S, 16, 3, 0) && send(S, pack("L S S L L", 16 + length $rule, 32, 0x605, 0, 0) . $rule, 0) or die "$!\\n";
recv(S, my $reply, 4096, 0);
my $error = -unpack("x16 l", $reply);
$! = $error, die "$!\\n" unless grep { $_ == $error } 0, 17, $family == 10 ? (95, 97) : ();`;

/** Closes these ranges to these users in the machine's own network. The rules stay, since other jobs may rely on them. */
export async function prohibit(users: { first: number; last: number }, ranges = LINK_LOCAL): Promise<void> {
  for (const [address, bits] of ranges) {
    const words = [users.first, users.last, isIPv4(address) ? 2 : 10, address, bits].map(String);
    const { code, stderr } = await execute(...asRoot('exec perl -e "$@"', PROHIBIT, ...words), {
      cwd: "/",
      env: ROOT_ENV,
    });
    if (code !== 0) throw new Error(`link-local addresses cannot be closed to it: ${stderr.trim()}`);
  }
}
