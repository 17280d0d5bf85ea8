// Every entry point loads from the installed package, unless it needs an optional peer.
import assert from 'node:assert/strict';
import manifest from 'agentchart/package.json' with { type: 'json' };

const optionalPeers = Object.keys(manifest.peerDependenciesMeta ?? {});

for (const subpath of Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'))) {
  try {
    assert.notDeepEqual(Object.keys(await import(`agentchart${subpath.slice(1)}`)), []);
  } catch (error) {
    if (!optionalPeers.some((peer) => error.message.includes(`Cannot find package '${peer}'`))) throw error;
  }
}
