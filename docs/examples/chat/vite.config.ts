import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { defineConfig, type Plugin } from 'vite';

/** Serves the agent beside the page, so that one command starts both. */
const api: Plugin = {
  name: 'api',
  async configureServer(vite) {
    const { handler } = await vite.ssrLoadModule('/server.ts');
    const listener = getRequestListener(handler, { overrideGlobalObjects: false });
    // Added last, so that Vite's check of the Host header comes first.
    return () =>
      vite.middlewares.use((request, response, next) =>
        request.url?.startsWith('/api/') ? listener(request, response) : next(),
      );
  },
};

export default defineConfig({
  appType: 'mpa',
  plugins: [api],
  // In a clone, the package is its source. An app that has installed it needs no alias.
  resolve: {
    alias: [{ find: /^agentchart(\/\w+)?$/, replacement: join(import.meta.dirname, '../../../src$1/index.ts') }],
  },
});
