import { execFileSync } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { enterProject, MAIN } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';

export const tmux = needProgram('tmux');

/** Runs the command in a real terminal. Gives a function that types keys, and waits for the screen to match. */
export function inTerminal(commandLine: string) {
  const folder = enterProject();
  const terminal = (...args) => execFileSync(tmux, ['-u', '-S', `${folder}/tmux`, ...args], { encoding: 'utf8' });
  const screen = () => terminal('capture-pane', '-p', '-J', '-S', '-').trimEnd();
  const script = `"$0" "$1" ${commandLine}; echo "exit $?"; read x`;
  terminal('-f', '/dev/null', 'new-session', '-d', 'sh', '-c', script, process.execPath, MAIN);
  onTestFinished(() => void terminal('kill-server'));
  return async (keys, shown) => {
    if (keys.length > 0) terminal('send-keys', ...keys);
    await expect.poll(screen, { timeout: 20_000 }).toMatch(shown);
  };
}
