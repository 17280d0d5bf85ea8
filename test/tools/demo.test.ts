import { expect, test } from 'vitest';
import { createAgent } from '../../src/index.ts';
import { demos } from '../../tools/demo/demos.ts';

/** Plays a demo, with some tools' `run` replaced. */
function play(name, runs = {}) {
  const { question, model, tools } = demos.get(name);
  const replaced = Object.entries(runs).map(([tool, run]) => [tool, { ...tools[tool], run }]);
  return createAgent({ model, tools: { ...tools, ...Object.fromEntries(replaced) } }).run(question);
}

const callsByStep = ({ messages }) => messages.filter((m) => m.calls?.length).map((m) => m.calls.map((c) => c.name));

test.each([
  ['trip', /12 °C.*\n.*26 km.*40 minutes.*¥66/, [['get_weather', 'get_route_duration'], ['estimate_taxi_fare']]],
  ['tokyo', /18 °C.*64\.4 °F/, [['get_weather'], ['celsius_to_fahrenheit']]],
  ['colder', /^Beijing is colder: 12 °C against 18 °C/, [['get_weather'], ['get_weather']]],
  ['shanghai', /14:30 in Shanghai, 18 °C/, [['get_time', 'get_weather']]],
])('%s makes its calls and answers', async (name, answer, calls) => {
  const result = await play(name);
  expect(result).toMatchObject({ status: 'done', text: expect.stringMatching(answer) });
  expect(callsByStep(result)).toEqual(calls);
});

test('stuck is ended by the no-progress guard', async () => {
  expect(await play('stuck')).toMatchObject({ status: 'stopped', reason: 'noProgress' });
});

test('the answers follow the tools, not the script', async () => {
  const get_weather = ({ city }) => ({ city, celsius: city === 'Beijing' ? 30 : -40, sky: 'clear' });
  expect((await play('tokyo', { get_weather })).text).toContain('-40 °F');
  expect((await play('colder', { get_weather })).text).toMatch(/^Shanghai is colder/);
  expect((await play('stuck', { get_weather })).text).toContain('stopped');
  expect((await play('trip', { get_route_duration: () => ({ km: 2, minutes: 5 }) })).text).toContain('¥13');
});

test('a city without data is an error that lists those with data', async () => {
  const get_weather = (_args, extra) => demos.get('tokyo').tools.get_weather.run({ city: 'Oslo' }, extra);
  expect((await play('tokyo', { get_weather })).text).toMatch(/cannot answer.*Oslo.*Beijing, Shanghai, Tokyo/);
});
