// Usage: npm run smoke -- <address of a scratch repository>
import { connect } from "../../src/cli/init/checkout.ts";
import { addressOf } from "../../src/setup/origin.ts";
import { ASSUMPTIONS } from "./assumptions.ts";
import { openScratch } from "./scratch.ts";

async function smoke(url = "") {
  const address = addressOf(url);
  if (!address) throw new Error("Name a scratch repository: npm run smoke -- https://github.com/you/scratch");
  const hub = connect(address);
  if ("error" in hub) throw new Error(hub.error);
  const scratch = await openScratch(hub);
  let wrong = 0;
  try {
    for (const [assumption, check] of Object.entries(ASSUMPTIONS)) {
      const fault = await check(scratch).catch((error) => error);
      console.log(fault ? `WRONG  ${assumption}\n${fault.message.replace(/^/gm, "       ")}` : `holds  ${assumption}`);
      if (fault) wrong++;
    }
  } finally {
    await scratch.close();
  }
  const all = Object.keys(ASSUMPTIONS).length;
  console.log(`\n${all - wrong} of ${all} assumptions hold on ${address.server}.`);
  return wrong > 0 ? 1 : 0;
}

process.exitCode = await smoke(process.argv[2]).catch((error) => {
  console.error(error.message);
  return 2;
});
