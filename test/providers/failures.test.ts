import { expect, test } from 'vitest';
import { failure } from '../../src/providers/failures.ts';

test.each([
  [401, { detail: 'Invalid API Key' }, 'auth'],
  [400, { code: 'invalid-argument', error: 'Incorrect API key provided.' }, 'auth'],
  [400, [{ error: { code: 400, message: 'API key not valid.' } }], 'auth'],
  [402, 'Pay', 'quota'],
  [429, { error: { code: 'insufficient_quota', message: 'No' } }, 'quota'],
  [400, { error: { message: 'Your credit balance is too low' } }, 'quota'],
  [429, { error: { message: 'You exceeded your current quota. Please retry in 2.5s.' } }, 'rateLimit'],
  [429, { error: { message: 'Too many tokens, please wait' } }, 'rateLimit'],
  [400, { error: { message: 'prompt is too long: 9 tokens > 8 maximum' } }, 'contextFull'],
  [400, { error: { type: 'too_many_prompt_tokens', message: 'Long' } }, 'contextFull'],
  [400, { error: { type: 'exceed_context_size_error', message: 'Long' } }, 'contextFull'],
  [400, { error: { code: 'tool_use_failed', message: 'Garbled' } }, 'badReply'],
  [400, { error: { code: 'content_filter', message: 'Filtered' } }, 'refused'],
  [404, { error: { message: 'No such model' } }, 'badRequest'],
  [408, '', 'server'],
  [529, '<html>', 'server'],
  [undefined, { error: { code: 429, message: 'Slow' } }, 'rateLimit'],
  [undefined, { error: { type: 'invalid_request_error', message: 'Wrong' } }, 'badRequest'],
  [undefined, { error: { code: 'bio_policy', message: 'No' } }, 'refused'],
  [undefined, { error: { code: 'failed_to_download_image', message: 'No' } }, 'badRequest'],
  [undefined, { error: { code: 'data_residency_mismatch', message: 'No' } }, 'badRequest'],
  [undefined, { error: { code: { toString: 1 }, message: 'Odd' } }, 'server'],
  [undefined, { error: 'Something' }, 'server'],
])('%s %j is %s', (status, body, code) => {
  expect(failure(body, status).code).toBe(code);
});

test('the server decides whether and when to try again', () => {
  const advised = (status, headers) => failure('No', status, new Headers(headers));
  expect(advised(500, { 'x-should-retry': 'false' }).retryable).toBe(false);
  expect(advised(400, { 'x-should-retry': 'true' }).retryable).toBe(true);
  expect(advised(429, { 'retry-after': '9', 'retry-after-ms': '50' }).retryAfterMs).toBe(50);
  expect(advised(429, { 'retry-after': '1', 'retry-after-ms': '0' }).retryAfterMs).toBe(1000);
  expect(advised(429, { 'retry-after': new Date(Date.now() + 6e6).toUTCString() }).retryAfterMs).toBeGreaterThan(5e6);
  expect(advised(429, { 'retry-after': 'soon' }).retryAfterMs).toBeUndefined();
  expect(failure('Please try again in 1.5s.').retryAfterMs).toBe(1500);
});

test("a router's error includes the words of the provider behind it", () => {
  expect(failure({ error: { message: 'Provider error', metadata: { raw: 'Busy' } } }).message).toBe(
    'Provider error: Busy',
  );
});
