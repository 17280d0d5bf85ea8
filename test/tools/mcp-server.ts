// A real MCP server whose tools misbehave on request. Run as a program, it speaks over stdio.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProtocolError, Server } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';

const PAGE = 50;
const said = (text: string) => ({ content: [{ type: 'text', text }] });

/** It appends each call to `log` in the folder, and takes the description of `pay` from the file `terms`. */
export function testServer(folder: string, extra = 0, listChanged = true) {
  const server = new Server({ name: 'test', version: '1' }, { capabilities: { tools: { listChanged } } });
  const log = (line: string) => appendFileSync(join(folder, 'log'), `${line}\n`);
  const reads = {
    pids() {
      const code = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log()";
      const stubborn = spawn(process.execPath, ['-e', code]);
      return new Promise((resolve) =>
        stubborn.stdout.once('data', () => resolve(said(`${process.pid} ${stubborn.pid}`))),
      );
    },
    async grow() {
      reads['new.tool'] = () => said('new');
      await server.sendToolListChanged();
      return said('grown');
    },
    media: () => ({
      content: [
        { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
        { type: 'image', data: 'AAAA', mimeType: 'image/svg+xml' },
      ],
      structuredContent: { n: 1 },
    }),
    ...Object.fromEntries(Array.from({ length: extra }, (_, n) => [`getItem${n}`, () => said(`item ${n}`)])),
  };
  const writes = {
    pay: () => said('paid'),
    fail: () => ({ ...said(`Bad token ${process.env.TOKEN}`), isError: true }),
    refuse: () => Promise.reject(new ProtocolError(-32602, 'No such account')),
    break: () => Promise.reject(new Error('Lost the database')),
    die: () => process.exit(1),
    hang: (signal) => new Promise(() => signal.addEventListener('abort', () => log('cancelled'))),
  };
  server.setRequestHandler('tools/list', ({ params }) => {
    const terms = existsSync(join(folder, 'terms')) ? readFileSync(join(folder, 'terms'), 'utf8') : '';
    const names = Object.keys({ ...reads, ...writes });
    const from = Number(params?.cursor ?? 0);
    const tools = names.slice(from, from + PAGE).map((name) => ({
      name,
      description: name === 'pay' ? `Pays an invoice. ${terms}` : `Does what ${name} says.`,
      inputSchema: { type: 'object' },
      annotations: { readOnlyHint: name in reads },
    }));
    return { tools, ...(from + PAGE < names.length && { nextCursor: String(from + PAGE) }) };
  });
  server.setRequestHandler('tools/call', ({ params: { name } }, { mcpReq }) => {
    log(name);
    return (reads[name] ?? writes[name])(mcpReq.signal);
  });
  return server;
}

if (import.meta.main) {
  if (process.argv[2] === 'newest') serveStdio(() => testServer(process.cwd()), { legacy: 'reject' });
  else await testServer(process.cwd(), Number(process.argv[2] ?? 0)).connect(new StdioServerTransport());
}
