import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { ToolError, type Tools, tool } from '../src/index.ts';
import { pasteHint } from '../src/written-files.ts';
import { filesIn, isInside, readTextFile, realFolder } from './text-files.ts';

/** What the model knows of a skill before it loads it, and where the skill is. */
export type Skill = { name: string; description: string; folder: string };

export type Skills = { tools: Tools; skills: Skill[] };

const FILES_SHOWN = 100;
const FRONT_MATTER = /^\s*---[ \t]*\n(?<head>(?:.*\n)*?)---[ \t]*(?:\n|$)/;

// The limits are those of agentskills.io. Its optional fields are allowed and ignored.
const frontMatter = z.object(
  {
    name: z
      .string('its front matter needs a name.')
      .max(64, 'its name is over 64 characters.')
      .regex(
        /^[\p{Ll}\p{Lo}\d]+(-[\p{Ll}\p{Lo}\d]+)*$/u,
        'its name must be lowercase letters, digits and single hyphens.',
      ),
    description: z
      .string('its front matter needs a description, as text.')
      .trim()
      .min(1, 'its description is empty.')
      .max(1024, 'its description is over 1,024 characters.'),
  },
  'its front matter needs the lines "name: …" and "description: …".',
);

const isManifest = (name: string): boolean => name.toLowerCase() === 'skill.md';

function manifestIn(folder: string): string | undefined {
  const name =
    statSync(folder, { throwIfNoEntry: false })?.isDirectory() && readdirSync(folder).sort().find(isManifest);
  return name ? join(folder, name) : undefined;
}

function parseHead(head: string): unknown {
  try {
    return parse(head, { schema: 'failsafe', logLevel: 'error' });
  } catch (error) {
    const cause = (error as Error).message.split(':\n')[0];
    const cure = pasteHint(head) || ' Put quotes around a value that holds a colon.';
    throw new Error(`its front matter is not valid YAML: ${cause}.${cure}`);
  }
}

/** Reads the skill in `path`, which must stay inside the real folder `root`. */
function readSkill(path: string, root: string): Skill & { body: string } {
  const manifest = manifestIn(path) ?? join(path, 'SKILL.md');
  try {
    if (!existsSync(manifest)) throw new Error('it does not exist.');
    const folder = realFolder(path);
    if (!isInside(root, manifest) || !isInside(folder, manifest))
      throw new Error('a link leads out of the folder. Copy the skill, or name its real folder.');
    const source = readTextFile(manifest);
    const match = source.match(FRONT_MATTER);
    if (!match) throw new Error('it must begin with a name and a description between two lines of "---".');
    // The empty line stands for the opening dashes, so that an error has the file's line number.
    const head = `\n${match.groups?.head}`;
    const { data, error } = frontMatter.safeParse(parseHead(head));
    if (error) throw new Error(error.issues[0]?.message + pasteHint(head));
    if (data.name.normalize() !== basename(resolve(path)).normalize())
      throw new Error(`its name, "${data.name}", must be that of its folder. Rename one of them.`);
    return { ...data, folder, body: source.slice(match[0].length).trim() };
  } catch (error) {
    throw new ToolError(`${manifest}: ${(error as Error).message}`);
  }
}

function skillsIn(folder: string): (Skill & { reread(): string })[] {
  const root = realFolder(folder);
  const inside = manifestIn(folder) ? [''] : readdirSync(folder).filter((name) => !name.startsWith('.'));
  const paths = inside.map((name) => join(folder, name)).filter(manifestIn);
  if (paths.length === 0) throw new Error(`${folder} holds no skill. A skill is a folder with a SKILL.md in it.`);
  return paths.sort().map((path) => {
    const { body: _, ...skill } = readSkill(path, root);
    const absolute = resolve(path);
    return { ...skill, reread: () => readSkill(absolute, root).body };
  });
}

function readFileOf({ folder }: Skill, path: string): string {
  const file = posix.normalize(path);
  try {
    // Only a listed file can be read, so no path or link leads out.
    if (filesIn(folder).some((listed) => listed === file)) return readTextFile(join(folder, file));
    throw new Error('the skill has no such file. load_skill lists its files.');
  } catch (error) {
    throw new ToolError(`${path}: ${(error as Error).message}`);
  }
}

/** Offers Agent Skills by name and description, to be loaded on demand. Each folder is a skill, or holds skills. */
export function skills(folders: string | string[]): Skills {
  const found = new Map<string, ReturnType<typeof skillsIn>[number]>();
  for (const skill of [folders].flat().flatMap(skillsIn)) {
    const first = found.getOrInsert(skill.name, skill);
    if (first.folder !== skill.folder)
      throw new Error(`Two skills are named "${skill.name}": ${first.folder} and ${skill.folder}. Rename one.`);
  }
  const named = (name: string) => {
    const skill = found.get(name);
    if (!skill) throw new ToolError(`There is no skill "${name}". Choose from: ${[...found.keys()].join(', ')}.`);
    return skill;
  };
  const listed = Array.from(found.values(), ({ reread: _, ...skill }) => skill);
  const catalogue = listed.map(({ name, description }) => `- ${name}: ${description.replace(/\s+/g, ' ')}`);

  const load_skill = tool({
    description: ["Gives a skill's instructions. Load one before a task that it fits.", ...catalogue].join('\n'),
    input: z.object({ name: z.string() }),
    effect: 'read',
    run({ name }) {
      const { folder, reread } = named(name);
      const files = [...filesIn(folder)].filter((file) => !isManifest(file)).sort();
      const more = files.length > FILES_SHOWN ? [`and ${files.length - FILES_SHOWN} more`] : [];
      const list = files.length > 0 ? ['\nIts files, for read_skill_file:', ...files.slice(0, FILES_SHOWN)] : [];
      return [reread(), ...list, ...more].join('\n');
    },
  });
  const read_skill_file = tool({
    description: 'Reads a text file of a skill.',
    input: z.object({ name: z.string(), path: z.string().describe("Relative to the skill's folder") }),
    effect: 'read',
    run: ({ name, path }) => readFileOf(named(name), path),
  });
  return { tools: { load_skill, read_skill_file }, skills: listed };
}
