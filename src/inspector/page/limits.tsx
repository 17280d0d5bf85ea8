import type { VNode } from 'preact';
import type { Settings } from '../../../machines/events.ts';
import { patience } from '../../../machines/progress.ts';
import type { Thread } from '../../../machines/thread.ts';
import { count, duration } from './format.ts';

/** How near each limit is. */
export function Limits({ thread: { spent, progress }, settings }: { thread: Thread; settings: Settings }): VNode {
  const stalled = settings.noProgress - patience(progress, settings.noProgress);
  const limits = [
    ['Steps', spent.steps, settings.maxSteps, count],
    ['Calls', spent.calls, settings.maxToolCalls, count],
    ['No progress', stalled, settings.noProgress, count],
    ['Tokens', spent.tokens, settings.maxTokens, count],
    ['Cost', spent.cost, settings.maxCost, count],
    ['Time', spent.ms, settings.timeoutMs, duration],
  ] as const;
  return (
    <section class="limits" aria-label="Limits">
      {limits.map(([name, used, limit, show]) => {
        const max = limit !== null && limit < Number.MAX_SAFE_INTEGER ? limit : undefined;
        return (
          <div key={name}>
            <small>{name}</small>
            <span>
              {show(used)} <small>{max ? `/ ${show(max)}` : 'no limit'}</small>
            </span>
            <progress
              aria-label={name}
              class={max && used >= max * 0.8 ? 'near' : ''}
              value={max ? used : 0}
              max={max ?? 1}
            />
          </div>
        );
      })}
    </section>
  );
}
