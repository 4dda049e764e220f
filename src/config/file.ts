/** Where the config may be. A new one gets the first name. */
export const CONFIG_PATHS = [".github/ralph.yml", ".github/ralph.yaml"] as const;

export interface ConfigFile {
  /** Empty when there is no file, and the defaults apply. */
  name: string;
  text: string;
}

export type FoundConfig = ConfigFile | { error: string };

export function isConfigPath(path: string): boolean {
  return CONFIG_PATHS.some((each) => each === path);
}

/** The one rule for finding the config, given the text at each of `CONFIG_PATHS`. */
export function chooseConfig(texts: readonly (string | undefined)[]): FoundConfig {
  const files = CONFIG_PATHS.flatMap((name, index) => (texts[index] === undefined ? [] : { name, text: texts[index] }));
  if (files.length > 1)
    return { error: `Ralph reads one config, and finds both ${CONFIG_PATHS.join(" and ")}. Keep only one of them.` };
  return files[0] ?? { name: "", text: "" };
}

export async function findConfig(read: (path: string) => Promise<string | undefined>): Promise<FoundConfig> {
  return chooseConfig(await Promise.all(CONFIG_PATHS.map((path) => read(path))));
}
