import { render } from 'preact';
import { App } from './app.tsx';
import { Session } from './session.ts';

let isDue = false;

/** Draws at most once a frame, however fast the run is. */
function redraw(): void {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    render(<App session={session} />, document.body);
  });
}

const saved = document.getElementById('saved')?.textContent;
const session = new Session(redraw, saved ? JSON.parse(saved) : undefined);
redraw();
// A new token or thread in the address does not load the page again by itself.
addEventListener('hashchange', () => location.reload());
