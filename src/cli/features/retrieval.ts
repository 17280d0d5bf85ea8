import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { variable } from '../environment.ts';
import { UsageError } from '../exit.ts';
import { DEFAULT_STORE } from '../flags.ts';
import { section, text } from '../settings.ts';
import { feature } from './feature.ts';

const settings = section({
  folder: z.string('expected the path of a folder'),
  description: text,
  embeddings: section({
    model: z.string("expected an embedding model's name"),
    baseURL: text,
    keyVariable: text,
    minSimilarity: z.number('expected a number from 0 to 1').min(0).max(1).optional(),
  }).optional(),
});

export const retrieval = feature({
  schema: z.preprocess((value) => (typeof value === 'string' ? { folder: value } : value), settings),
  async load({ folder, description, embeddings: model }, { folder: home, storePath = DEFAULT_STORE }) {
    const { retrieval } = await import('../../../tools/retrieval/index.ts');
    const { embeddings } = await import('../../providers/embeddings.ts');
    const apiKey = model?.keyVariable && variable(model.keyVariable);
    if (model?.keyVariable && !apiKey)
      throw new UsageError('The variable named by retrieval.embeddings.keyVariable is not set. Put it in .env.');
    const { tools } = retrieval(resolve(home, folder), {
      description,
      embedder: model && embeddings(model.model, { baseURL: model.baseURL, apiKey }),
      minSimilarity: model?.minSimilarity,
      cache: resolve(dirname(storePath), 'embeddings.db'),
    });
    return { tools };
  },
});
