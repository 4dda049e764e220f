import { historyText } from "../report/history.ts";
import { decodeLog, LOG_FILE } from "../store/format.ts";
import { Home } from "./home.ts";
import { print } from "./output.ts";
import type { Target } from "./status.ts";

export async function showEvents(address: string | undefined, target: Target): Promise<void> {
  const log = await (address ? (await import("./remote.ts")).remoteLog(address) : localLog(target.run));
  const events = decodeLog(log ?? "");
  print(target, events, () => historyText(events));
}

async function localLog(id: string | undefined): Promise<string | undefined> {
  const home = await Home.find();
  return home.repository().readFile((await home.load(id)).revision, LOG_FILE);
}
