import { execFileSync } from 'node:child_process';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { enterProject, LIBRARY, MAIN, spawnAgentchart } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';
import { chatServer } from './chat-server.ts';

const tmux = needProgram('tmux');

test('a piped question is answered through HTTP_PROXY', async () => {
  const [target, proxy] = [await chatServer({ content: '你好' }), await chatServer({ content: '你好' })];
  // Some clients ask a proxy for a tunnel, and others send it the request.
  const tunnels = [];
  proxy.server.on('connect', (request, socket) => {
    tunnels.push(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .on('error', () => {})
      .pipe(connect(target.server.address().port, '127.0.0.1'))
      .pipe(socket);
  });
  enterProject({ '.env': `HTTP_PROXY=${proxy.origin}` });
  const { child, exited } = spawnAgentchart('run', ...target.flags);
  child.stdin.end('\uFEFF北京?\r\n');
  expect(await exited).toMatchObject({ code: 0, stdout: '你好\n' });
  expect([...proxy.requests, ...tunnels]).toHaveLength(1);
  expect([...proxy.requests, ...target.requests][0].body.messages).toMatchObject([{ content: '北京?' }]);
});

test('Ctrl-C ends a run whose tool ignores it, and what the tool logs stays off standard output', async () => {
  enterProject({
    'agent.mts': `${LIBRARY}
      const run = () => new Promise(() => { setInterval(() => {}, 1000); console.log('Working'); });
      export default createAgent({
        model: scriptedModel([{ calls: [{ name: 'hang', args: {} }] }]),
        tools: { hang: tool({ description: 'Hangs.', input: { type: 'object' }, run }) },
      });`,
  });
  const { child, exited, traced } = spawnAgentchart('run', 'Hi', '--agent', 'agent.mts', '--json');
  await traced('Working');
  child.kill('SIGINT');
  const { code, stdout, stderr } = await exited;
  expect(stderr).toContain('unknown: hang {} may or may not have taken effect.');
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 130, status: 'stopped', reason: 'cancelled' });
});

test.skipIf(!tmux)('a terminal shows streamed words while they come, and the answer once', async () => {
  const folder = enterProject({
    'agent.mts': `${LIBRARY}
      import { once } from 'node:events';
      async function reply(request, { onText }) {
        onText('北京 is');
        await once(process.stdin, 'data');
        onText(' cold.');
        return { text: '北京 is cold.' };
      }
      export default createAgent({ model: { provider: 'scripted', id: 'scripted', reply } });`,
  });
  const terminal = (...args) => execFileSync(tmux, ['-u', '-S', `${folder}/tmux`, ...args], { encoding: 'utf8' });
  const screen = () => terminal('capture-pane', '-p');
  const script = 'stty -echo; "$0" "$1" run Hi --agent agent.mts; echo "exit $?"; read x';
  terminal('-f', '/dev/null', 'new-session', '-d', 'sh', '-c', script, process.execPath, MAIN);
  onTestFinished(() => void terminal('kill-server'));

  await expect.poll(screen, { timeout: 20_000 }).toContain('北京 is');
  terminal('send-keys', 'Enter');
  await expect.poll(screen, { timeout: 20_000 }).toContain('北京 is cold.\nexit 0');
  expect(screen().match(/北京/g)).toHaveLength(1);
});

test('an agent.ts loads with no warning where package.json names no type', async () => {
  enterProject({
    'package.json': '{}',
    'agent.ts': `${LIBRARY} export default createAgent({ model: scriptedModel([{ text: 'Hi' }]) });`,
  });
  const { exited } = spawnAgentchart('run', 'Hi', '--agent', 'agent.ts', '--quiet');
  expect(await exited).toEqual({ code: 0, stdout: 'Hi\n', stderr: '' });
});
