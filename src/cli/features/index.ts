import { agents } from './agents.ts';
import type { Feature } from './feature.ts';
import { longResults } from './long-results.ts';
import { mcpServers } from './mcp-servers.ts';
import { memory } from './memory.ts';
import { retrieval } from './retrieval.ts';
import { skills } from './skills.ts';
import { workspace } from './workspace.ts';

/** The features by their keys in agent.yaml, in the order in which they load. */
export const features: Record<string, Feature> = {
  // `workspace` hides the files of those before it, and `agents` hands on the tools of all.
  retrieval,
  memory,
  skills,
  workspace,
  longResults,
  mcpServers,
  agents,
};

/** Each feature's settings, which only that feature reads. */
export type FeatureSettings = Record<string, unknown>;

export const featureKeys = Object.fromEntries(
  Object.entries(features).map(([key, { schema }]) => [key, schema.optional()]),
) as Record<never, never>;

/** A feature's key that is bare or `true` turns it on with its defaults, and `false` turns it off. */
export function switchFeatures(file: unknown): unknown {
  if (typeof file !== 'object' || file === null || Array.isArray(file)) return file;
  const switched = (value: unknown): unknown => (value === false ? null : value === true ? {} : (value ?? {}));
  // Commands and servers give output of any length, which is otherwise lost.
  const needsPaging = Object.entries(file).some(
    ([key, value]) => /^(workspace|mcpServers)$/.test(key) && value !== false,
  );
  return Object.fromEntries(
    Object.entries({ longResults: needsPaging, ...file }).map(([key, value]) => [
      key,
      Object.hasOwn(features, key) ? switched(value) : value,
    ]),
  );
}
