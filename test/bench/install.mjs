// Installs the peers, and the project as its users would get it.
import { execFileSync } from 'node:child_process';
import { mkdtempDisposableSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const npm = (...args) => execFileSync('npm', [...args, '--silent'], { cwd: import.meta.dirname, stdio: [0, 2, 2] });

using folder = mkdtempDisposableSync(join(tmpdir(), 'bench-'));
npm('pack', '../..', '--pack-destination', folder.path);
// npm would keep an older build that has the same version.
rmSync(join(import.meta.dirname, 'node_modules/agentchart'), { recursive: true, force: true });
npm('install', '--ignore-scripts', '--no-package-lock', '--no-save', join(folder.path, readdirSync(folder.path)[0]));
