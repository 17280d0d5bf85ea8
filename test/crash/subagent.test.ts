import { join } from 'node:path';
import { vi } from 'vitest';
import { crashCases } from './cases.ts';

vi.setConfig({ maxConcurrency: 8 });

// The same cases, with the write made by a sub-agent.
crashCases((folder) => join(folder, 'threads.db'), { nested: true });
