import { resolve } from 'node:path';
import { DEFAULT_STORE } from '../flags.ts';
import { count, section } from '../settings.ts';
import { feature, type Surroundings } from './feature.ts';

/** Long results lie beside the threads that they belong to. */
export const resultsFolder = ({ storePath = DEFAULT_STORE }: Surroundings): string => resolve(`${storePath}-results`);

export const longResults = feature({
  schema: section({ maxBytes: count }),
  load: async (settings, place) =>
    (await import('../../../tools/long-results.ts')).longResults(resultsFolder(place), settings),
});
