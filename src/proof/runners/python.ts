import { posix } from "node:path";
import { word } from "../shell.ts";
import { nearest, pathFrom } from "./nearest.ts";
import type { Entry, FileRun, Project } from "./runner.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt", "requirements-dev.txt"];

export async function chooseForPython(path: string, text: string, project: Project): Promise<FileRun | undefined> {
  const [home = { dir: ".", text: "" }] = await nearest(MANIFESTS, path, project);
  const python = [...(/\b(?:uv|poetry|pdm|pipenv) run\b/.exec(project.gates) ?? []), "python3"].join(" ");
  const file = pathFrom(home.dir, path);
  const run = { dir: home.dir, bin: ".venv/bin", nameInFile: ({ name }: Entry) => name };
  if (/pytest/.test(project.gates + home.text + text) || /^(?:async )?def test/m.test(text))
    return { ...run, command: `${python} -m pytest --maxfail=0 ${word(`./${file}`)}` };
  if (!/\bunittest\b/.test(text) || !/TestCase\)/.test(text) || /\bdjango\b/.test(text)) return undefined;
  // Discovery puts the tests' own folder on the path, and tests come to rely on that.
  const search = `PYTHONPATH="$PYTHONPATH":${word(posix.dirname(file))}:src`;
  return { ...run, command: `${search} ${python} -m unittest ${word(file.startsWith("-") ? `./${file}` : file)}` };
}
