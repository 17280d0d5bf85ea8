import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { viewOf } from '../../../machines/view.ts';
import type { Session } from './session.ts';
import { Fold, Text } from './text.tsx';
import { isReply, type Row } from './timeline.ts';

const LATEST = 10;
const Json = ({ value }: { value: unknown }): VNode => <Text kind="data" text={JSON.stringify(value, null, 2)} />;

/** What the model was given for a step, before a provider put it in its own format. */
export function Request({ session: { timeline, about }, row }: { session: Session; row: Row }): VNode {
  const sent = row.entries.findLast((entry) => entry.type === 'request');
  // A late result changes the history, so it is read as it was when the reply came.
  const reply = row.entries.find(isReply);
  const history = useMemo(() => reply && timeline.threadAt(reply.index), [timeline, reply]) ?? timeline.latest;
  const messages = viewOf({ ...history, messages: history.messages.slice(0, row.position) });
  const requests = timeline.items.slice(0, (sent?.index ?? -1) + 1).filter((item) => item.type === 'request');
  const { instructions } = (sent ? requests.findLast((request) => 'instructions' in request) : about) ?? {};
  const { tools = [] } = (sent ? requests.findLast((request) => request.tools) : about) ?? {};
  const earlier = messages.slice(0, -LATEST);
  return (
    <div class="request">
      <small>
        {sent
          ? `Sent to ${sent.model}${sent.toolChoice ? ', which may call no tool' : ''}`
          : 'This step was not watched. Its instructions and tools are shown as the agent has them now.'}
      </small>
      <Text text={instructions ?? ''} />
      <Fold title={`Tools (${tools.length})`}>{() => <Json value={tools} />}</Fold>
      {earlier.length > 0 && (
        <Fold title={`Earlier messages (${earlier.length})`}>{() => <Json value={earlier} />}</Fold>
      )}
      {messages.slice(-LATEST).map((message) => (
        <Json key={message} value={message} />
      ))}
    </div>
  );
}
