import { setTimeout as sleep } from 'node:timers/promises';
import { INTERNAL_ERROR, isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const GOODBYE_MS = 500;

/** The SDK's transport, which also notices a broken stream and ends its session when it closes. */
export class HttpTransport extends StreamableHTTPClientTransport {
  // Left alone, the SDK waits for ever on a call whose stream has ended. It ignores this if the answer came first.
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') return super.send(message, options);
    const error = { code: INTERNAL_ERROR, message: 'Connection closed' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override async close(): Promise<void> {
    await Promise.race([this.terminateSession().catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
    await super.close();
  }
}
