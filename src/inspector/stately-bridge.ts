/** The page that frames Stately's and passes the events on. It holds no secret, and learns the frame's address with the token. */
export const BRIDGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>agentchart in Stately's inspector</title>
<link rel="icon" href="data:,">
<style>
  body { margin: 0; height: 100vh; display: flex; flex-direction: column; font: 14px system-ui; color-scheme: light dark }
  p { margin: 8px 12px }
  iframe { flex: 1; border: 0 }
</style>
<p role="status"></p>
<script type="module">
  const say = (text) => { document.querySelector('p').textContent = text; };
  const headers = { authorization: 'Bearer ' + new URLSearchParams(location.hash.slice(1)).get('token') };

  async function get(path, signal) {
    const response = await fetch(path, { headers, signal });
    if (!response.ok) throw new Error((await response.json()).message);
    return response.json();
  }

  async function relay(target, origin, signal) {
    for (let after = 0; ; ) {
      for (const { number, json } of await get('/api/events?after=' + after, signal)) {
        target.postMessage(JSON.parse(json), origin);
        after = Math.max(after, number);
      }
    }
  }

  async function start() {
    const { url } = await get('/api/about');
    const { origin } = new URL(url);
    const frame = Object.assign(document.createElement('iframe'), { src: url, title: "Stately's inspector" });
    let relaying;
    addEventListener('message', (event) => {
      if (event.source !== frame.contentWindow || event.origin !== origin) return;
      if (event.data?.type !== '@statelyai.connected') return;
      // A frame that has loaded again knows nothing, so it is sent everything again.
      relaying?.abort();
      const { signal } = (relaying = new AbortController());
      say('The content of these runs is shown in a page from ' + origin + '.');
      relay(event.source, origin, signal).catch(() => signal.aborted || say('The agent has gone.'));
    });
    say('Waiting for the page from ' + origin + '.');
    document.body.append(frame);
  }

  start().catch((error) => say(error.message));
</script>
</html>`;
